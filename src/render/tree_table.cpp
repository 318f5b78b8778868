// Real stacks are too deep to indent at every call. So only a fork indents: a row directly under
// another is that row's only child. Recursion and very long chains are folded.
#include "render/tree_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/arithmetic.h"
#include "analysis/own_code.h"
#include "base/text.h"
#include "render/code_text.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::render {
namespace {

using analysis::TreeNode;

constexpr uint32_t chain_head = 60;  // The rows that are kept at the ends of a very long chain.
constexpr uint32_t chain_tail = 20;
constexpr uint32_t longest_cycle = 32;
constexpr uint32_t fewest_folded = 4;
constexpr size_t rail_width = 2;
constexpr size_t deepest_indent = 16;

class TreePrinter {
public:
    TreePrinter(const profile::Profile& profile, const analysis::Costs& costs,
                std::vector<TreeNode> nodes, const analysis::TreeOptions& options)
        : profile_(profile),
          measure_(costs.measure),
          nodes_(std::move(nodes)),
          own_(analysis::own_functions(profile)),
          options_(options) {
        if (options.origins) origins_ = analysis::top_origins(*options.origins, costs, SIZE_MAX);
    }

    std::vector<Row> rows() && {
        queue_children(0, 0);
        while (!branches_.empty()) {
            const Branch branch = branches_.back();
            branches_.pop_back();
            add_branch(branch);
        }
        return std::move(rows_);
    }

private:
    struct Branch {
        uint32_t node = 0;
        size_t level = 0;
        bool is_last = false;
    };

    bool has_one_child(uint32_t node) const {
        return node + 1 < nodes_[node].end && nodes_[node + 1].end == nodes_[node].end;
    }

    void queue_children(uint32_t node, size_t level) {
        const size_t first = branches_.size();
        for (uint32_t child = node + 1; child < nodes_[node].end; child = nodes_[child].end) {
            branches_.push_back({child, level, nodes_[child].end == nodes_[node].end});
        }
        std::reverse(branches_.begin() + static_cast<ptrdiff_t>(first), branches_.end());
    }

    // A chain runs from a node down to the next fork or leaf, which follow it in preorder.
    uint32_t chain_end(uint32_t node) const {
        while (has_one_child(node)) ++node;
        return node + 1;
    }

    struct Cycle {
        uint32_t length = 0;
        uint32_t repeats = 0;
    };

    // The shortest sequence of calls at the start of a chain that repeats enough to be folded.
    Cycle cycle_at(uint32_t first, uint32_t end) const {
        for (uint32_t length = 2; length <= longest_cycle; ++length) {
            uint32_t at = first + length;
            while (at < end && nodes_[at].function == nodes_[at - length].function) ++at;
            const uint32_t repeats = (at - first) / length - 1;
            if (repeats * length >= fewest_folded) return {length, repeats};
        }
        return {};
    }

    // Past the deepest indent, the outer rails give way to their number.
    std::string visible_rails() const {
        const size_t level = rails_.size() / rail_width;
        if (level <= deepest_indent) return rails_;
        const size_t hidden =
            (level - 1) / (deepest_indent / 2) * (deepest_indent / 2) - deepest_indent / 2;
        return fmt::format("{:<5}{}", fmt::format("+{}", hidden),
                           rails_.substr(hidden * rail_width));
    }

    void add_branch(const Branch& branch) {
        rails_.resize(branch.level * rail_width);
        const std::string outer = visible_rails();
        const std::string rail = branch.is_last || branch.level == 0 ? "  " : "| ";
        const uint32_t end = chain_end(branch.node);
        const size_t first_row = rows_.size();
        const auto add_nodes = [&](uint32_t first, uint32_t count) {
            for (uint32_t i = first; i < first + count; ++i)
                add_node(nodes_[i], outer + (i == branch.node ? "+ " : rail));
            return count;
        };
        for (uint32_t at = branch.node; at < end;) {
            if (rows_.size() - first_row >= chain_head && end - at > 2 * chain_tail) {
                const uint32_t count = end - chain_tail - at;
                at += add_fold(
                    at, count,
                    fmt::format("{}{}({} more frames)", outer, rail, base::format_count(count)));
            } else if (const Cycle cycle = cycle_at(at, end); cycle.length > 0) {
                at += add_nodes(at, cycle.length);
                at += add_fold(
                    at, cycle.length * cycle.repeats,
                    fmt::format("{}{}(those {} calls, {} more time{})", outer, rail, cycle.length,
                                base::format_count(cycle.repeats), cycle.repeats == 1 ? "" : "s"));
            } else {
                at += add_nodes(at, 1);
            }
        }
        rails_ += rail;
        queue_children(end - 1, branch.level + 1);
    }

    Cell self_cell(int64_t self) const {
        return {options_.inverted || self == 0 ? "" : format_share(self, measure_.total)};
    }

    uint32_t add_fold(uint32_t first, uint32_t count, const std::string& text) {
        int64_t self = 0;
        for (uint32_t i = first; i < first + count; ++i) analysis::add(self, nodes_[i].self);
        rows_.push_back({{}, {}, self_cell(self), {text, Style::faint}});
        return count;
    }

    void add_node(const TreeNode& node, const std::string& indent) {
        std::string name = indent + short_name(profile_.functions[node.function]);
        if (node.is_recursive) name += " (recursive)";
        const bool is_cut = options_.inverted && node.depth == options_.depth && node.omitted != 0;
        if (is_cut) name += options_.by_line ? " ..." : ", and further callers";
        const std::string place = options_.by_line ? place_of(profile_, profile_.lines[node.line])
                                                   : place_of(profile_, node.function);
        const bool is_own = own_[node.function];
        rows_.push_back({{format_share(node.total, measure_.total)},
                         {format_value(node.total, measure_), Style::faint},
                         self_cell(node.self),
                         {name, is_own ? Style::own : Style::plain},
                         {place, is_own ? Style::place : Style::faint},
                         via_cell(node)});
    }

    // Where stacks start at their origins, the first rows say what they called.
    Cell via_cell(const TreeNode& node) const {
        if (!options_.origins || node.depth != 1) return {};
        const auto origin =
            std::ranges::find(origins_, profile_.lines[node.line], &analysis::OriginCost::place);
        return origin == origins_.end() ? Cell() : CodeText(*options_.origins).via(*origin);
    }

    const profile::Profile& profile_;
    const analysis::Measure& measure_;
    std::vector<TreeNode> nodes_;
    base::Table<profile::FunctionId, bool> own_;
    const analysis::TreeOptions& options_;
    std::vector<analysis::OriginCost> origins_;
    std::vector<Branch> branches_;
    std::string rails_;
    std::vector<Row> rows_;
};

}  // namespace

void add_tree_table(Page& page, const profile::Profile& profile, const analysis::Costs& costs,
                    const analysis::TreeOptions& options) {
    std::vector<TreeNode> nodes = analysis::call_tree(profile, costs, options);
    const bool omits = std::ranges::any_of(nodes, [](auto& node) { return node.omitted != 0; });
    const std::vector<Column> layout = {
        {options.by_line    ? "share"
         : options.inverted ? "self"
                            : "total",
         Column::number},
        {"", Column::number},
        {"self", Column::number},
        {options.inverted ? "function, then its callers" : "function, then what it calls",
         Column::indented},
        options.by_line ? Column{"line", Column::precious} : Column{"defined in"},
        {}};
    page.table(layout, TreePrinter(profile, costs, std::move(nodes), options).rows());
    if (!omits || options.threshold == 0) return;
    page.line(
        {{fmt::format("  Branches under {:g}% are left out: --threshold changes that{}.",
                      100 * options.threshold, options.by_line ? ", and --depth the callers" : ""),
          Style::faint}});
}

}  // namespace sonde::render
