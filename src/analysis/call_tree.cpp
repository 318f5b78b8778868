// A node of the merged tree stands for many places in the stack tree: its cursors. Moving each
// cursor on by one function and grouping them by function gives the node's children. Only nodes
// over the threshold are expanded, so the work follows the size of the answer.
#include "analysis/call_tree.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

#include "analysis/arithmetic.h"
#include "analysis/cost_tree.h"

namespace sonde::analysis {
namespace {

using profile::FunctionId;
using profile::StackId;

struct Cursor {
    uint32_t place = 0;      // A node of the cost tree or, when inverted, a stack.
    uint32_t remaining = 0;  // How many functions of that place's frame are still to come.
    uint32_t line = 0;       // The current function, as an index into `Profile::lines`.
    int64_t value = 0;
    bool skipped = false;  // It passed over a function's calls of itself to get here.
};

// A node that waits to be expanded. Its cursors are a range of a pool that is used as a stack.
struct Pending {
    uint32_t line = 0;
    uint32_t depth = 0;
    size_t first = 0;
    size_t count = 0;
    int64_t total = 0;
};

// For each stack, where the run of frames that hold only its innermost function begins. Walking up
// such a run from every level of it would take the square of its length.
base::Table<StackId, StackId> outermost_self_calls(const profile::Profile& profile) {
    constexpr FunctionId several{UINT32_MAX};
    base::Table<profile::FrameId, FunctionId> sole;
    for (const profile::FrameId id : profile.frames.ids()) {
        const auto lines = profile.lines_of(id);
        const FunctionId first = lines.front().function;
        const bool is_sole =
            std::ranges::all_of(lines, [&](auto& line) { return line.function == first; });
        sole.add(is_sole ? first : several);
    }
    base::Table<StackId, StackId> starts;
    starts.reserve(profile.stacks.size());
    for (const StackId id : profile.stacks.ids()) {
        const profile::Stack& stack = profile.stacks[id];
        const bool continues = stack.caller != StackId::empty && sole[stack.frame] != several &&
                               sole[stack.frame] == sole[profile.stacks[stack.caller].frame];
        starts.add(continues ? starts[stack.caller] : id);
    }
    return starts;
}

class TreeBuilder {
public:
    TreeBuilder(const profile::Profile& profile, const Costs& costs, const TreeOptions& options)
        : profile_(profile),
          options_(options),
          least_(options.threshold * std::abs(static_cast<double>(costs.measure.total))),
          slots_(options.by_line ? profile.lines.size() : profile.functions.size(), no_slot) {
        if (options.by_line) places_ = first_equal_lines(profile);
        TreeNode root{.total = costs.measure.total};
        if (options.inverted) {
            if (options.fold_self_calls && !options.by_line) skips_ = outermost_self_calls(profile);
            root.self = root.total;
            for (const Charge& charge : costs.charges) {
                if (start(charge)) add(root.self, -charge.value);
            }
        } else {
            cost_nodes_ = cost_tree(profile, costs);
            root.self = step_down({});
        }
        emit(root);
    }

    std::vector<TreeNode> build() && {
        while (!pending_.empty()) {
            const Pending next = pending_.back();
            pending_.pop_back();
            TreeNode node{.function = profile_.lines[next.line].function,
                          .depth = next.depth,
                          .total = next.total,
                          .line = next.line};
            for (const Cursor& cursor : std::span(pool_).subspan(next.first, next.count)) {
                step(cursor, node);
            }
            if (options_.fold_self_calls) step_over_self_calls(node);
            pool_.resize(next.first);
            emit(node);
        }
        link_ends();
        return std::move(nodes_);
    }

private:
    static constexpr uint32_t no_slot = UINT32_MAX;

    void step(const Cursor& cursor, TreeNode& node) {
        add(node.self, options_.inverted ? step_up(cursor) : step_down(cursor));
        node.is_recursive |= cursor.skipped;
    }

    void step_over_self_calls(TreeNode& node) {
        for (size_t i = 0; i < moved_.size();) {
            const Cursor cursor = moved_[i];
            if (function_of(cursor) != node.function) {
                ++i;
                continue;
            }
            moved_[i] = moved_.back();
            moved_.pop_back();
            node.is_recursive = true;
            step(cursor, node);
        }
    }

    // The steps put the cursors that follow into `moved_`, and return the cost that ends here.
    int64_t step_down(const Cursor& cursor) {
        if (cursor.remaining > 0) {
            moved_.push_back({cursor.place, cursor.remaining - 1, cursor.line - 1, cursor.value});
            return 0;
        }
        const CostNode& node = cost_nodes_[cursor.place];
        for (uint32_t child = cursor.place + 1; child < node.end; child = cost_nodes_[child].end) {
            const profile::Frame& frame = profile_.frames[cost_nodes_[child].frame];
            const uint32_t inlined = frame.line_count - 1;
            moved_.push_back(
                {child, inlined, frame.first_line + inlined, cost_nodes_[child].total});
        }
        return node.self;
    }

    int64_t step_up(const Cursor& cursor) {
        if (cursor.remaining > 0) {
            moved_.push_back({cursor.place, cursor.remaining - 1, cursor.line + 1, cursor.value});
            return 0;
        }
        const StackId caller = profile_.stacks[StackId{cursor.place}].caller;
        if (!enter_stack(caller, cursor.value)) return cursor.value;
        if (options_.stops_at_main && starts_program(profile_.functions[function_of(moved_.back())],
                                                     profile_.functions[function_of(cursor)])) {
            moved_.pop_back();
            return cursor.value;
        }
        return 0;
    }

    bool start(const Charge& charge) {
        if (!options_.origins) return enter_stack(charge.stack, charge.value);
        const StackLines at = options_.origins->position_of(charge.stack);
        if (at.is_done()) return false;
        moved_.push_back({base::index(at.stack()), at.remaining(), at.index(), charge.value});
        return true;
    }

    bool enter_stack(StackId stack, int64_t value) {
        if (stack == StackId::empty) return false;
        const StackId to = skips_.empty() ? stack : skips_[stack];
        const profile::Frame& frame = profile_.frames[profile_.stacks[to].frame];
        moved_.push_back(
            {base::index(to), frame.line_count - 1, frame.first_line, value, to != stack});
        return true;
    }

    FunctionId function_of(const Cursor& cursor) const {
        return profile_.lines[cursor.line].function;
    }

    // What the cursors of one node have in common.
    uint32_t key_of(uint32_t line) const {
        return options_.by_line ? places_[line] : base::index(profile_.lines[line].function);
    }

    bool comes_before(const Pending& a, const Pending& b) const {
        if (!options_.by_name && a.total != b.total) return a.total > b.total;
        const auto order = [&](const Pending& node) {
            const std::string& name = profile_.functions[profile_.lines[node.line].function].name;
            return std::pair<std::string_view, uint32_t>(name, key_of(node.line));
        };
        return order(a) < order(b);
    }

    void group_moved(uint32_t depth) {
        children_.clear();
        for (const Cursor& cursor : moved_) {
            uint32_t& slot = slots_[key_of(cursor.line)];
            if (slot == no_slot) {
                slot = static_cast<uint32_t>(children_.size());
                children_.push_back({cursor.line, depth});
            }
            ++children_[slot].count;
            add(children_[slot].total, cursor.value);
        }
        for (const Pending& child : children_) slots_[key_of(child.line)] = no_slot;
    }

    // Adds a node, and queues its children from `moved_` so that the first is taken next.
    void emit(TreeNode node) {
        group_moved(node.depth + 1);
        const bool too_deep = options_.inverted && node.depth >= options_.depth;
        std::erase_if(children_, [&](const Pending& child) {
            const bool omit = too_deep || std::abs(static_cast<double>(child.total)) < least_;
            if (omit) add(node.omitted, child.total);
            node.omitted_count += omit ? 1 : 0;
            return omit;
        });
        std::ranges::sort(children_, [&](auto& a, auto& b) { return comes_before(b, a); });

        size_t pool_size = pool_.size();
        for (Pending& child : children_) {
            child.first = pool_size;
            pool_size += std::exchange(child.count, 0);
            slots_[key_of(child.line)] = static_cast<uint32_t>(pending_.size());
            pending_.push_back(child);
        }
        pool_.resize(pool_size);
        for (const Cursor& cursor : moved_) {
            const uint32_t slot = slots_[key_of(cursor.line)];
            if (slot != no_slot) pool_[pending_[slot].first + pending_[slot].count++] = cursor;
        }
        for (const Pending& child : children_) slots_[key_of(child.line)] = no_slot;
        moved_.clear();
        nodes_.push_back(node);
    }

    void link_ends() {
        for (size_t i = nodes_.size(); i-- > 0;) {
            size_t end = i + 1;
            while (end < nodes_.size() && nodes_[end].depth > nodes_[i].depth)
                end = nodes_[end].end;
            nodes_[i].end = static_cast<uint32_t>(end);
        }
    }

    const profile::Profile& profile_;
    const TreeOptions& options_;
    double least_;
    std::vector<uint32_t> slots_;  // By key.
    std::vector<uint32_t> places_;
    std::vector<CostNode> cost_nodes_;
    base::Table<StackId, StackId> skips_;
    std::vector<Cursor> pool_;
    std::vector<Cursor> moved_;
    std::vector<Pending> children_;
    std::vector<Pending> pending_;
    std::vector<TreeNode> nodes_;
};

}  // namespace

std::vector<TreeNode> call_tree(const profile::Profile& profile, const Costs& costs,
                                const TreeOptions& options) {
    return TreeBuilder(profile, costs, options).build();
}

}  // namespace sonde::analysis
