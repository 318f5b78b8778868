// Stacks merged by function, from the callers down or from the callees up.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/origins.h"
#include "analysis/selection.h"

namespace sonde::analysis {

// An inverted tree can be as large as the square of a stack's depth, so it stops here.
inline constexpr uint32_t max_inverted_depth = 1000;

struct TreeOptions {
    bool inverted = false;         // Start from the innermost functions, with callers as children.
    bool by_name = false;          // Order children by name instead of by cost.
    double threshold = 0;          // Leave out nodes with less than this fraction of the total.
    bool fold_self_calls = false;  // Make one node of a function and its direct calls of itself.
    // The rest are for inverted trees.
    bool by_line = false;        // Tell a function's source lines apart.
    bool stops_at_main = false;  // Leave out the runtime's start-up code.
    uint32_t depth = max_inverted_depth;
    const Origins* origins = nullptr;  // If given, each stack starts at its origin.
};

struct TreeNode {
    profile::FunctionId function{};  // Meaningless for the root.
    uint32_t depth = 0;
    uint32_t end = 0;           // The index just past this node's descendants.
    bool is_recursive = false;  // Calls of itself were folded into it.
    int64_t self = 0;           // The cost of the stacks that go no further.
    int64_t total = 0;
    int64_t omitted = 0;  // The cost of the children that were left out.
    uint32_t omitted_count = 0;
    uint32_t line = 0;  // With `by_line`, an index into `Profile::lines`.
};

// In preorder. The first node is the root, which stands for the total.
std::vector<TreeNode> call_tree(const profile::Profile& profile, const Costs& costs,
                                const TreeOptions& options);

}  // namespace sonde::analysis
