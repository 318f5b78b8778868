// Samples in the order in which they were taken, one thread after another. Neighbours share the
// callers that they have in common, so a function appears once for each stretch that it ran.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/function_paths.h"
#include "analysis/selection.h"

namespace sonde::analysis {

// Whether the samples have stacks and times of their own.
bool has_time_order(const profile::Profile& profile);

struct TimedPath {
    profile::ThreadId thread{};
    PathId path{};
    profile::Time time = 0;
    int64_t value = 0;
};

// The samples of `costs` that have a positive value, by thread and then time. It adds their paths.
std::vector<TimedPath> timed_paths(const Selection& selection, const Costs& costs,
                                   FunctionPaths& paths);

struct Stretch {
    profile::FunctionId function{};  // Meaningless at depth 0, which stands for the whole thread.
    profile::ThreadId thread{};
    uint32_t depth = 0;
    int64_t start = 0;  // The cost of all that comes before it, earlier threads included.
    int64_t total = 0;
    profile::Time time = 0;  // That of its first sample.
};

struct TimeOrder {
    std::vector<Stretch> stretches;  // In preorder.
    // If not 0, the cost was cut into this many equal slices, each with the stack at its middle.
    int64_t slices = 0;
};

// Has no more than `most_stretches`, unless a single stack is deeper. Throws base::Error if the
// metric or the source has no order.
TimeOrder time_order(const Selection& selection, const Costs& costs, size_t most_stretches);

}  // namespace sonde::analysis
