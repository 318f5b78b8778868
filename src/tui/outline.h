// The rows of a list of functions or of a call tree, as far as they are open.
//
// Real stacks are too deep to indent at every call. So, as in `--view tree`, only a fork indents: a
// chain of only children lies under its first row, its head, and opens and closes with it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/open_tree.h"
#include "tui/session.h"

namespace sonde::tui {

class Outline {
public:
    using Id = uint32_t;
    static constexpr Id none = UINT32_MAX;

    struct Item {
        profile::FunctionId function{};
        int64_t self = 0;
        int64_t total = 0;
        uint32_t node = none;  // In the tree. A listed function gets one when it is first opened.
        Id parent = none;
        Id head = none;
        Id first_child = none;  // Children are side by side.
        uint32_t child_count = 0;
        uint32_t level = 0;  // The forks above it.
        bool is_recursive = false;
        bool has_children = true;
        bool is_last = false;  // Of its parent's children.
        bool is_open = false;
    };

    // The top-down or the inverted tree.
    Outline(Session& session, analysis::Towards towards);
    // A list, whose rows open into their callers or callees.
    Outline(Session& session, analysis::Towards towards,
            const std::vector<analysis::FunctionCost>& functions);

    const Item& operator[](Id id) const { return items_[id]; }
    const std::vector<Id>& rows() const { return rows_; }
    size_t row_of(Id id) const;
    // The last row that lies under one.
    size_t last_row_under(size_t row) const;
    analysis::CallPath path_of(Id id) const;
    // Such as "| + ". The outer levels give way to their number where there are more than that.
    std::string rails_of(Id id, size_t most_levels) const;

    void open(Id id);
    void close(Id id);
    void close_all();
    // Follows the costliest child for as long as it outweighs its parent's own cost, and returns
    // the last.
    Id open_hot_path(Id id);
    // Opens the way to the end of a path, or to as much of it as there is, and returns that.
    std::optional<Id> reveal(const analysis::CallPath& path);

private:
    void make_tree();
    void add_children(Id parent, uint32_t node);
    void open_one(Id id);
    Id open_chain(Id id);
    void list_rows();

    Session& session_;
    analysis::Towards towards_;
    std::shared_ptr<const analysis::WholeTree> whole_;
    std::optional<analysis::OpenTree> tree_;
    std::vector<Item> items_;  // Those of the first level come first.
    uint32_t first_level_count_ = 0;
    std::vector<Id> rows_;
    size_t work_ = 0;  // Since the last key.
};

}  // namespace sonde::tui
