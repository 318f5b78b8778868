// A call tree that is worked out one node at a time, as someone opens it. All the callers of every
// function would be far too many to compute beforehand.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "analysis/call_tree.h"

namespace sonde::analysis {

// The whole top-down tree, with each function's direct calls of itself folded.
struct WholeTree {
    WholeTree(const profile::Profile& profile, const Costs& costs);

    std::vector<TreeNode> nodes;
    std::vector<uint32_t> parents;
};

enum class Towards : bool { callees, callers };

// Functions from a tree's first level to one of its nodes.
using CallPath = std::vector<profile::FunctionId>;

// A stack counts once in each node. So a recursive function's callees are those of its outermost
// call, and its callers those of its innermost.
class OpenTree {
public:
    static constexpr uint32_t root = 0;  // Stands for the total.

    struct Node {
        profile::FunctionId function{};
        uint32_t parent = root;
        uint32_t first_child = 0;  // Children are side by side, the costliest first.
        uint32_t child_count = 0;  // 0 until it has grown.
        int64_t self = 0;          // Only towards callees.
        int64_t total = 0;
        bool is_recursive = false;
        bool has_children = false;
    };

    // The top-down or the inverted tree. `whole` must outlive it.
    OpenTree(const WholeTree& whole, Towards towards);

    // Adds a node for all the calls of a function. It is no child of the root.
    uint32_t add_function(profile::FunctionId function);
    // Makes a node's children, unless it has them. Returns a measure of the work that this took.
    size_t grow(uint32_t node);

    const Node& operator[](uint32_t node) const { return nodes_[node]; }
    size_t size() const { return nodes_.size(); }

private:
    // What one node of the whole tree gives to a node of this one.
    struct Part {
        uint32_t place = 0;
        int64_t value = 0;
    };

    void add_node(uint32_t parent, profile::FunctionId function, std::vector<Part> parts);
    void add_children(uint32_t parent, std::span<const Part> parts);

    const WholeTree& whole_;
    Towards towards_;
    std::vector<Node> nodes_;
    std::vector<std::vector<Part>> parts_;  // By node, until it has grown.
};

// The costliest paths, in the top-down or the inverted tree, that end at a wanted function.
std::vector<CallPath> paths_to(const WholeTree& whole, Towards towards,
                               const std::function<bool(profile::FunctionId)>& is_wanted,
                               size_t limit);

}  // namespace sonde::analysis
