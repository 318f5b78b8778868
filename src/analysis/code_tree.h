// A metric by place in the code, for listings.
#pragma once

#include <vector>

#include "analysis/cost_tree.h"

namespace sonde::analysis {

// For most sources this is the `cost_tree`. In a counted recording, stacks give only the cost of
// calls, and each instruction follows as a node of its own. Read the frames with `all_lines_of`.
struct CodeTree {
    std::vector<CostNode> nodes;
    // For each node whose frame has any of the user's functions, the cost of the stacks in which no
    // later frame has. 0 for the other nodes.
    std::vector<int64_t> own;
    // The most that any part of a function can cost. A counted recording cannot tell which of an
    // instruction's runs lie under a recursive call, so sums count those twice. Otherwise empty.
    base::Table<profile::FunctionId, int64_t> limits;

    int64_t limited(int64_t total, profile::FunctionId function) const {
        return limits.empty() ? total : std::min(total, limits[function]);
    }
};

CodeTree code_tree(const profile::Profile& profile, const Costs& costs);

}  // namespace sonde::analysis
