#include "tui/outline.h"

#include <fmt/core.h>

#include <algorithm>

namespace sonde::tui {
namespace {

// All the callers in a deep recursion take the square of its depth to find. One key opens no more
// than this allows, and the next goes on from there.
constexpr size_t most_work_for_a_key = 20'000'000;

}  // namespace

Outline::Outline(Session& session, analysis::Towards towards)
    : session_(session), towards_(towards) {
    make_tree();
    add_children(none, analysis::OpenTree::root);
    first_level_count_ = static_cast<uint32_t>(items_.size());
    list_rows();
}

Outline::Outline(Session& session, analysis::Towards towards,
                 const std::vector<analysis::FunctionCost>& functions)
    : session_(session),
      towards_(towards),
      first_level_count_(static_cast<uint32_t>(functions.size())) {
    // Callers are taken for granted, so that the first screen needs no tree.
    base::Table<profile::FunctionId, bool> has_children(session.profile().functions.size(),
                                                        towards == analysis::Towards::callers);
    if (towards == analysis::Towards::callees) {
        make_tree();
        for (const uint32_t parent : whole_->parents) {
            if (parent != 0) has_children[whole_->nodes[parent].function] = true;
        }
    }
    for (const analysis::FunctionCost& cost : functions) {
        items_.push_back({.function = cost.function,
                          .self = cost.self,
                          .total = cost.total,
                          .head = static_cast<Id>(items_.size()),
                          .has_children = has_children[cost.function]});
    }
    list_rows();
}

void Outline::make_tree() {
    if (tree_) return;
    whole_ = session_.whole_tree();
    tree_.emplace(*whole_, towards_);
}

void Outline::add_children(Id parent, uint32_t node) {
    work_ += tree_->grow(node);
    const analysis::OpenTree::Node& grown = (*tree_)[node];
    const bool is_chain = parent != none && grown.child_count == 1;
    if (parent != none) {
        items_[parent].first_child = static_cast<Id>(items_.size());
        items_[parent].child_count = grown.child_count;
        items_[parent].has_children = grown.child_count != 0;
        items_[parent].is_recursive = grown.is_recursive;
    }
    for (uint32_t i = 0; i < grown.child_count; ++i) {
        const analysis::OpenTree::Node& child = (*tree_)[grown.first_child + i];
        items_.push_back({.function = child.function,
                          .self = child.self,
                          .total = child.total,
                          .node = grown.first_child + i,
                          .parent = parent,
                          .head = is_chain ? items_[parent].head : static_cast<Id>(items_.size()),
                          .level = parent == none ? 0 : items_[parent].level + (is_chain ? 0 : 1),
                          .is_recursive = child.is_recursive,
                          .has_children = child.has_children,
                          .is_last = i + 1 == grown.child_count});
    }
}

void Outline::open_one(Id id) {
    if (!items_[id].has_children) return;
    if (items_[id].node == none) {
        make_tree();
        items_[id].node = tree_->add_function(items_[id].function);
    }
    if (items_[id].first_child == none) add_children(id, items_[id].node);
    items_[id].is_open = items_[id].has_children;
}

// Returns the chain's last item that is now shown.
Outline::Id Outline::open_chain(Id id) {
    while (work_ < most_work_for_a_key) {
        open_one(id);
        if (items_[id].child_count != 1) break;
        id = items_[id].first_child;
    }
    return id;
}

void Outline::open(Id id) {
    work_ = 0;
    open_chain(id);
    list_rows();
}

void Outline::close(Id id) {
    items_[id].is_open = false;
    list_rows();
}

void Outline::close_all() {
    for (Item& item : items_) item.is_open = false;
    list_rows();
}

Outline::Id Outline::open_hot_path(Id id) {
    work_ = 0;
    open_chain(id);
    while (items_[id].is_open) {
        const Id child = items_[id].first_child;
        const int64_t self = (*tree_)[items_[id].node].self;
        if (items_[child].total <= self) break;
        id = child;
        if (items_[id].head == id) open_chain(id);
    }
    list_rows();
    return id;
}

std::optional<Outline::Id> Outline::reveal(const analysis::CallPath& path) {
    work_ = 0;
    std::optional<Id> reached;
    for (const profile::FunctionId function : path) {
        if (reached && !items_[*reached].is_open) open_chain(*reached);
        if (reached && !items_[*reached].is_open) break;
        Id id = reached ? items_[*reached].first_child : 0;
        const Id end = id + (reached ? items_[*reached].child_count : first_level_count_);
        while (id < end && items_[id].function != function) ++id;
        if (id == end) break;
        reached = id;
    }
    list_rows();
    return reached;
}

void Outline::list_rows() {
    rows_.clear();
    std::vector<std::pair<Id, Id>> ranges = {{0, first_level_count_}};
    while (!ranges.empty()) {
        if (ranges.back().first == ranges.back().second) {
            ranges.pop_back();
            continue;
        }
        const Item& item = items_[rows_.emplace_back(ranges.back().first++)];
        if (item.is_open)
            ranges.emplace_back(item.first_child, item.first_child + item.child_count);
    }
}

size_t Outline::row_of(Id id) const { return std::ranges::find(rows_, id) - rows_.begin(); }

size_t Outline::last_row_under(size_t row) const {
    Id id = rows_[row];
    while (items_[id].is_open) id = items_[id].first_child + items_[id].child_count - 1;
    return row_of(id);
}

analysis::CallPath Outline::path_of(Id id) const {
    analysis::CallPath path;
    for (; id != none; id = items_[id].parent) path.push_back(items_[id].function);
    std::ranges::reverse(path);
    return path;
}

std::string Outline::rails_of(Id id, size_t most_levels) const {
    const auto rail_of = [&](Id head) {
        return items_[head].is_last || items_[head].level == 0 ? "  " : "| ";
    };
    const Item& item = items_[id];
    std::string rails = item.head != id      ? rail_of(item.head)
                        : !item.has_children ? ". "
                        : item.is_open       ? "- "
                                             : "+ ";
    const size_t step = std::max<size_t>(most_levels / 2, 1);
    const size_t hidden = item.level <= 2 * step ? 0 : ((item.level - 1) / step - 1) * step;
    Id head = item.head;
    for (size_t level = item.level; level > hidden; --level) {
        head = items_[items_[head].parent].head;
        rails.insert(0, rail_of(head));
    }
    return hidden == 0 ? rails : fmt::format("[{}] {}", hidden, rails);
}

}  // namespace sonde::tui
