// What makes runs unfit to compare, and the gate that depends on their being fit.
#pragma once

#include <span>
#include <vector>

#include "analysis/diff/comparison.h"

namespace sonde::analysis {

// Throws base::Error, with the metrics that they share, if the runs measure different things.
void require_like_units(std::span<const Trial> trials);

struct Doubts {
    // Each could make NEW look better than it is, so no gate may pass on them.
    std::vector<profile::Warning> flaws;
    std::vector<profile::Warning> warnings;
};

Doubts find_doubts(const Comparison& comparison);

struct Gate {
    double limit = 0;  // The growth that is allowed, as a fraction of OLD's total.
    bool has_passed = false;
    // The noise reaches the other side of the limit, so other runs might get the other verdict.
    bool is_uncertain = false;
};

Gate judge_growth(const Change& total, double limit);

}  // namespace sonde::analysis
