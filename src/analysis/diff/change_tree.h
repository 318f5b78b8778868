// Both sides' stacks in one tree.
#pragma once

#include <vector>

#include "analysis/diff/comparison.h"

namespace sonde::analysis {

struct ChangeNode {
    // Meaningless for the root. A set of unpaired functions is one node, that of its first.
    profile::FunctionId function{};
    uint32_t depth = 0;
    uint32_t end = 0;  // The index just past this node's descendants.
    Change self;       // Of the stacks that go no further.
    Change total;
};

struct ChangeTree {
    std::vector<ChangeNode> nodes;  // In preorder from the root, with children in order of name.
    // Nodes with less than this fraction of both sides together count as their parents' own.
    double threshold = 0;
};

// The threshold is the least that keeps to `most_nodes`.
ChangeTree change_tree(const Comparison& comparison, bool is_inverted, size_t most_nodes);

}  // namespace sonde::analysis
