#pragma once

#include <cstdint>
#include <vector>

#include "analysis/selection.h"

namespace sonde::analysis {

struct CostNode {
    profile::FrameId frame{};  // Meaningless for the root.
    uint32_t end = 0;          // The index just past this node's descendants.
    int64_t self = 0;
    int64_t total = 0;
};

// The stacks that have a cost, and their callers, in preorder from the empty stack. A node's first
// child follows it and each child's `end` is its next sibling, so no walk needs recursion.
std::vector<CostNode> cost_tree(const profile::Profile& profile, const Costs& costs);

}  // namespace sonde::analysis
