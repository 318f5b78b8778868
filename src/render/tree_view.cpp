// Real stacks are too deep to indent at every call. So only a fork indents: a row directly under
// another is that row's only child. Recursion and very long chains are folded.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/arithmetic.h"
#include "analysis/call_tree.h"
#include "analysis/own_code.h"
#include "base/text.h"
#include "render/heading.h"
#include "render/names.h"
#include "render/text.h"
#include "render/views.h"

namespace sonde::render {
namespace {

using analysis::TreeNode;

constexpr double default_threshold = 0.01;
constexpr size_t longest_chain = 60;
constexpr size_t chain_ends = 20;  // The rows that are kept at each end of a longer chain.
constexpr size_t rail_width = 2;
constexpr size_t deepest_indent = 16;

// Calls of one function by itself, shown as one row.
struct Run {
    uint32_t first = 0;
    uint32_t last = 0;
    int64_t self = 0;
};

class TreePrinter {
public:
    TreePrinter(const profile::Profile& profile, const analysis::Measure& measure,
                std::vector<TreeNode> nodes, bool inverted)
        : profile_(profile),
          measure_(measure),
          nodes_(std::move(nodes)),
          own_(analysis::own_functions(profile)),
          inverted_(inverted) {}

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

    // From a node down to the next fork or leaf.
    std::vector<Run> chain_from(uint32_t node) const {
        std::vector<Run> runs;
        for (;; ++node) {
            if (runs.empty() || nodes_[runs.back().first].function != nodes_[node].function) {
                runs.push_back({node});
            }
            runs.back().last = node;
            analysis::add(runs.back().self, nodes_[node].self);
            if (!has_one_child(node)) return runs;
        }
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
        const std::vector<Run> runs = chain_from(branch.node);
        for (size_t i = 0; i < runs.size(); ++i) {
            if (runs.size() > longest_chain && i == chain_ends) {
                i = runs.size() - chain_ends;
                const uint32_t frames = runs[i].first - runs[chain_ends].first;
                rows_.push_back(
                    {{},
                     {},
                     {},
                     {fmt::format("{}{}({} more frames)", outer, rail, base::format_count(frames)),
                      Style::faint}});
            }
            add_run(runs[i], outer + (i == 0 ? "+ " : rail));
        }
        rails_ += rail;
        queue_children(runs.back().last, branch.level + 1);
    }

    void add_run(const Run& run, const std::string& indent) {
        const TreeNode& node = nodes_[run.first];
        std::string name = indent + short_name(profile_.functions[node.function]);
        if (run.last > run.first) {
            name += fmt::format(" ({} deep)", base::format_count(run.last - run.first + 1));
        }
        if (inverted_ && nodes_[run.last].depth == analysis::max_inverted_depth &&
            nodes_[run.last].omitted != 0) {
            name += ", and further callers";
        }
        const bool is_own = own_[node.function];
        rows_.push_back(
            {{format_share(node.total, measure_.total)},
             {format_value(node.total, measure_), Style::faint},
             {inverted_ || run.self == 0 ? "" : format_share(run.self, measure_.total)},
             {name, is_own ? Style::own : Style::plain},
             {place_of(profile_, node.function), is_own ? Style::place : Style::faint}});
    }

    const profile::Profile& profile_;
    const analysis::Measure& measure_;
    std::vector<TreeNode> nodes_;
    base::Table<profile::FunctionId, bool> own_;
    bool inverted_;
    std::vector<Branch> branches_;
    std::string rails_;
    std::vector<Row> rows_;
};

std::string view(const analysis::Selection& selection, const ViewOptions& options, bool inverted) {
    const analysis::Costs costs = selection.costs(options.metric);
    const double threshold = options.threshold.value_or(default_threshold);
    std::vector<TreeNode> nodes = analysis::call_tree(
        selection.profile(), costs, {.inverted = inverted, .threshold = threshold});
    const bool omits = std::ranges::any_of(nodes, [](auto& node) { return node.omitted != 0; });

    Page page = open_view(selection, costs.measure, options);
    const std::vector<Column> layout = {
        {inverted ? "self" : "total", Column::number},
        {"", Column::number},
        {"self", Column::number},
        {inverted ? "function, then its callers" : "function, then what it calls",
         Column::indented},
        {"defined in"}};
    page.table(layout,
               TreePrinter(selection.profile(), costs.measure, std::move(nodes), inverted).rows());
    if (omits && threshold > 0) {
        page.line({{fmt::format("  Branches under {:g}% are left out: --threshold changes that.",
                                100 * threshold),
                    Style::faint}});
    }
    return page.text();
}

}  // namespace

std::string tree_view(const analysis::Selection& selection, const ViewOptions& options) {
    return view(selection, options, /*inverted=*/false);
}

std::string inverted_view(const analysis::Selection& selection, const ViewOptions& options) {
    return view(selection, options, /*inverted=*/true);
}

}  // namespace sonde::render
