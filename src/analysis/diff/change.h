// How a cost changed, and how much of that could be chance.
#pragma once

#include <cmath>
#include <cstddef>

#include "analysis/diff/trial.h"

namespace sonde::analysis {

struct Change {
    double before = 0;  // These two are means over a side's runs.
    double after = 0;
    double noise = 0;  // Chance explains a change of up to this size. 0 where costs are exact.

    double growth() const { return after - before; }
    bool is_noise() const { return noise > 0 && std::abs(growth()) <= noise; }
};

struct RunCounts {
    BySide<size_t> runs;
    size_t trials = 0;  // Of both sides. Fewer than the runs, if some were summed.
};

// One cost over all runs. A run that lacks it need not be added.
class ChangeTally {
public:
    // Of all the trial's runs together.
    void add(const Trial& trial, double value, double sampling_variance);
    Change result(const RunCounts& counts) const;

private:
    // Welford's sums: squares of large, equal values would cancel to a spread that is not 0.
    struct Sums {
        double count = 0;
        double sum = 0;
        double squared_deviations = 0;
        double sampling_variance = 0;
    };
    BySide<Sums> sums_;
};

}  // namespace sonde::analysis
