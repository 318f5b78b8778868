#include "analysis/code_tree.h"

#include <algorithm>

#include "analysis/arithmetic.h"
#include "analysis/counts/own_share.h"
#include "analysis/counts/physical_frames.h"
#include "analysis/functions.h"
#include "analysis/own_code.h"

namespace sonde::analysis {
namespace {

using profile::FrameId;
using profile::Profile;

class CodeTreeBuilder {
public:
    CodeTreeBuilder(const Profile& profile, const Costs& costs)
        : profile_(profile),
          costs_(costs),
          own_(own_functions(profile)),
          tree_{cost_tree(profile, costs)} {}

    CodeTree build() && {
        const bool has_leftovers = std::ranges::any_of(
            costs_.details, [](const Detail& detail) { return detail.site.has_value(); });
        if (has_leftovers) take_out_other_contexts();
        find_own_costs();
        if (costs_.placement == Placement::in_stacks) return std::move(tree_);
        if (costs_.is_by_instruction()) move_to_instructions();
        if (has_leftovers) add_leftovers();
        find_limits();
        return std::move(tree_);
    }

private:
    bool is_own(FrameId frame) const {
        return std::ranges::any_of(profile_.all_lines_of(frame),
                                   [&](auto& line) { return own_[line.function]; });
    }

    // Whether the instructions have a node's own cost.
    bool is_placed(const CostNode& node) const {
        return costs_.is_by_instruction() && profile_.frames[node.frame].is_entry;
    }

    void find_own_costs() {
        const std::vector<CostNode>& nodes = tree_.nodes;
        tree_.own.resize(nodes.size());
        const OwnShares shares(profile_, costs_, [&](FrameId frame) { return is_own(frame); });
        std::vector<uint32_t> open;
        for (uint32_t i = 1; i < nodes.size(); ++i) {
            while (!open.empty() && nodes[open.back()].end <= i) open.pop_back();
            if (is_own(nodes[i].frame)) open.push_back(i);
            if (!open.empty())
                add(tree_.own[open.back()], shares.rest_of(nodes[i].frame, nodes[i].self));
        }
    }

    // The leftover arcs have the same calls.
    void take_out_other_contexts() {
        std::vector<CostNode>& nodes = tree_.nodes;
        for (uint32_t i = 0; i < nodes.size(); ++i) {
            for (uint32_t child = i + 1; child < nodes[i].end; child = nodes[child].end) {
                if (host_of(profile_, nodes[child].frame) != costs_.details.front().holder)
                    continue;
                nodes[i].total = difference(nodes[i].total, nodes[child].total);
                nodes[child].self = nodes[child].total = 0;
            }
        }
    }

    void add_node(FrameId frame, int64_t self, int64_t total, int64_t own) {
        tree_.nodes.push_back({frame, static_cast<uint32_t>(tree_.nodes.size() + 1), self, total});
        tree_.own.push_back(is_own(frame) ? own : 0);
    }

    void move_to_instructions() {
        for (CostNode& node : std::span(tree_.nodes).subspan(1)) {
            if (is_placed(node)) node.total = difference(node.total, std::exchange(node.self, 0));
        }
        for (const auto& [frame, value] : costs_.instructions) add_node(frame, value, value, value);
    }

    void add_leftovers() {
        for (const Detail& detail : costs_.details) {
            if (detail.site) {
                add_node(*detail.site, 0, detail.total, is_own(detail.callee) ? 0 : detail.total);
            }
            if (costs_.is_by_instruction()) continue;
            add_node(detail.callee, detail.self, detail.self, detail.self);
        }
    }

    void find_limits() {
        tree_.limits.assign(profile_.functions.size(), costs_.measure.total);
        for (const FunctionCost& cost : function_costs(profile_, costs_)) {
            tree_.limits[cost.function] = cost.total;
        }
        // Stacks and instructions are collected a moment apart, and can differ on whose code it is.
        base::Table<profile::FunctionId, int64_t> counted(tree_.limits.size());
        for (const auto& [frame, value] : costs_.instructions) {
            add(counted[host_of(profile_, frame)], value);
        }
        for (const profile::FunctionId id : counted.ids()) {
            tree_.limits[id] = std::max(tree_.limits[id], counted[id]);
        }
        for (const CostNode& node : std::span(tree_.nodes).subspan(1)) {
            const auto lines = profile_.all_lines_of(node.frame);
            for (const profile::SourceLine& inlined : lines.first(lines.size() - 1)) {
                if (inlined.function == lines.back().function) continue;
                tree_.limits[inlined.function] = costs_.measure.total;
            }
        }
    }

    const Profile& profile_;
    const Costs& costs_;
    base::Table<profile::FunctionId, bool> own_;
    CodeTree tree_;
};

}  // namespace

CodeTree code_tree(const Profile& profile, const Costs& costs) {
    return CodeTreeBuilder(profile, costs).build();
}

}  // namespace sonde::analysis
