// What to try: findings that rules draw from a selection's figures, ranked across metrics.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/origins.h"
#include "analysis/selection.h"

namespace sonde::analysis::advice {

struct Finding {
    std::string_view id;  // Stable, for programs.
    std::string title;
    std::string evidence;  // Sentences.
    std::string remedy;    // Sentences.
    std::string hint;      // The remedy in a few words.
    Measure measure;
    int64_t cost = 0;          // What is at stake. A remedy seldom saves all of it.
    bool is_estimate = false;  // The cost was shared out or scaled, not measured where it arose.
    // About what fraction of the run's time or memory is at stake. Findings are ranked by it.
    double weight = 0;
    std::vector<OriginCost> places;  // The user's lines where there are any, costliest first.
};

// What the data lacks.
enum class Lack : uint8_t {
    stacks,       // The source has only arcs.
    frames,       // A filter hides or groups them.
    cpu,          // The CPU was not sampled.
    samples,      // It was, but too little.
    heap,         // Allocations were not tracked.
    exact_heap,   // They were only sampled.
    leak_scan,    // None was made.
    times,        // The source has no clock.
    waits,        // Blocked threads were not sampled.
    counts,       // The kernel's counts for the selected cost.
    build_facts,  // How the code was compiled.
    cache_model,  // These two are a counted recording's.
    branch_model,
};

// A rule that could not be judged, or only in part.
struct Gap {
    std::string_view rule;  // The id of its findings.
    Lack lack{};
    bool is_partial = false;
};

struct Advice {
    std::vector<Finding> findings;         // The weightiest first.
    std::vector<std::string_view> passed;  // The rules that were judged in full and found nothing.
    std::vector<Gap> gaps;
};

Advice advise(const Selection& selection, const Origins& origins);

}  // namespace sonde::analysis::advice
