#include "analysis/open_tree.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>

#include "analysis/arithmetic.h"

namespace sonde::analysis {

WholeTree::WholeTree(const profile::Profile& profile, const Costs& costs)
    : nodes(call_tree(profile, costs, {.fold_self_calls = true})), parents(nodes.size()) {
    for (uint32_t i = 0; i < nodes.size(); ++i) {
        for (uint32_t child = i + 1; child < nodes[i].end; child = nodes[child].end) {
            parents[child] = i;
        }
    }
}

OpenTree::OpenTree(const WholeTree& whole, Towards towards) : whole_(whole), towards_(towards) {
    add_node(root, {}, {{0, whole.nodes[0].total}});
}

void OpenTree::add_node(uint32_t parent, profile::FunctionId function, std::vector<Part> parts) {
    Node node{.function = function, .parent = parent};
    for (const Part& part : parts) {
        const TreeNode& place = whole_.nodes[part.place];
        add(node.total, part.value);
        node.is_recursive |= place.is_recursive;
        if (towards_ == Towards::callees) add(node.self, place.self);
        node.has_children |=
            towards_ == Towards::callees ? place.end > part.place + 1 : place.depth > 1;
    }
    nodes_.push_back(node);
    parts_.push_back(std::move(parts));
}

uint32_t OpenTree::add_function(profile::FunctionId function) {
    std::vector<Part> parts;
    std::vector<size_t> enclosing;  // Into `parts`: the calls that lie around this one.
    for (uint32_t i = 1; i < whole_.nodes.size(); ++i) {
        const TreeNode& place = whole_.nodes[i];
        if (place.function != function) continue;
        while (!enclosing.empty() && whole_.nodes[parts[enclosing.back()].place].end <= i) {
            enclosing.pop_back();
        }
        if (!enclosing.empty()) {
            if (towards_ == Towards::callees) continue;
            int64_t& outer = parts[enclosing.back()].value;
            outer = difference(outer, place.total);
        }
        enclosing.push_back(parts.size());
        parts.push_back({i, place.total});
    }
    std::erase_if(parts, [](const Part& part) { return part.value == 0; });
    add_node(root, function, std::move(parts));
    return static_cast<uint32_t>(nodes_.size() - 1);
}

size_t OpenTree::grow(uint32_t node) {
    const std::vector<Part> parts = std::exchange(parts_[node], {});
    if (parts.empty()) return 0;
    const std::vector<TreeNode>& places = whole_.nodes;
    std::vector<Part> next;
    if (towards_ == Towards::callees) {
        for (const Part& part : parts) {
            for (uint32_t i = part.place + 1; i < places[part.place].end; i = places[i].end) {
                next.push_back({i, places[i].total});
            }
        }
    } else if (node == root) {
        for (uint32_t i = 1; i < places.size(); ++i) {
            if (places[i].self != 0) next.push_back({i, places[i].self});
        }
    } else {
        for (const Part& part : parts) {
            if (const uint32_t caller = whole_.parents[part.place]) {
                next.push_back({caller, part.value});
            }
        }
    }
    add_children(node, next);
    return parts.size() + next.size();
}

void OpenTree::add_children(uint32_t parent, std::span<const Part> parts) {
    struct Child {
        profile::FunctionId function{};
        int64_t total = 0;
        std::vector<Part> parts;
    };
    std::vector<Child> children;
    absl::flat_hash_map<profile::FunctionId, size_t> slots;
    size_t slot = 0;
    for (const Part& part : parts) {
        const profile::FunctionId function = whole_.nodes[part.place].function;
        if (children.empty() || children[slot].function != function) {
            slot = slots.try_emplace(function, children.size()).first->second;
            if (slot == children.size()) children.push_back({function});
        }
        Child& child = children[slot];
        add(child.total, part.value);
        if (!child.parts.empty() && child.parts.back().place == part.place) {
            add(child.parts.back().value, part.value);
        } else {
            child.parts.push_back(part);
        }
    }
    std::ranges::stable_sort(children, std::greater(), &Child::total);
    nodes_[parent].first_child = static_cast<uint32_t>(nodes_.size());
    nodes_[parent].child_count = static_cast<uint32_t>(children.size());
    for (Child& child : children) add_node(parent, child.function, std::move(child.parts));
}

std::vector<CallPath> paths_to(const WholeTree& whole, Towards towards,
                               const std::function<bool(profile::FunctionId)>& is_wanted,
                               size_t limit) {
    const std::vector<TreeNode>& nodes = whole.nodes;
    std::vector<uint32_t> found;
    for (uint32_t i = 1; i < nodes.size();) {
        if (is_wanted(nodes[i].function)) {
            found.push_back(std::exchange(i, nodes[i].end));
        } else {
            ++i;
        }
    }
    std::ranges::stable_sort(found, std::greater(), [&](uint32_t i) { return nodes[i].total; });
    found.resize(std::min(found.size(), limit));

    std::vector<CallPath> paths;
    for (uint32_t at : found) {
        CallPath& path = paths.emplace_back();
        if (towards == Towards::callees) {
            for (; at != 0; at = whole.parents[at]) path.push_back(nodes[at].function);
        } else {
            // A node's costliest child follows it.
            path.push_back(nodes[at].function);
            while (at + 1 < nodes[at].end && nodes[at + 1].total > nodes[at].self) {
                path.push_back(nodes[++at].function);
            }
        }
        std::ranges::reverse(path);
    }
    return paths;
}

}  // namespace sonde::analysis
