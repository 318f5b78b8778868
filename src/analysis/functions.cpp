#include "analysis/functions.h"

#include <algorithm>
#include <tuple>

#include "analysis/arc_costs.h"
#include "analysis/arithmetic.h"
#include "analysis/cost_tree.h"

namespace sonde::analysis {
namespace {

std::vector<FunctionCost> functions_by_arcs(const profile::Profile& profile, const Costs& costs) {
    base::Table<profile::FunctionId, int64_t> own(profile.functions.size());
    for (const Charge& charge : costs.charges) {
        if (charge.stack == profile::StackId::empty) continue;
        add(own[profile.lines_of(profile.stacks[charge.stack].frame).front().function],
            charge.value);
    }
    const auto totals = totals_from_arcs(profile, costs.measure.name, own);
    std::vector<FunctionCost> rows;
    for (const profile::FunctionId id : own.ids()) {
        // The calls of a cut file, or of one part of a run, can cost more than all that it holds.
        const int64_t total = std::min(totals[id], std::max(own[id], costs.measure.total));
        if (own[id] != 0 || total != 0) rows.push_back({id, own[id], total});
    }
    return rows;
}

std::vector<FunctionCost> functions_by_stacks(const profile::Profile& profile, const Costs& costs) {
    struct Tally {
        int64_t self = 0;
        int64_t total = 0;
        uint32_t counted_until = 0;  // Nodes before this lie under a call that is already counted.
    };
    base::Table<profile::FunctionId, Tally> tallies(profile.functions.size());
    const std::vector<CostNode> nodes = cost_tree(profile, costs);
    for (uint32_t i = 1; i < nodes.size(); ++i) {
        const CostNode& node = nodes[i];
        const auto lines = profile.lines_of(node.frame);
        add(tallies[lines.front().function].self, node.self);
        for (const profile::SourceLine& line : lines) {
            Tally& tally = tallies[line.function];
            if (i < tally.counted_until) continue;
            add(tally.total, node.total);
            tally.counted_until = node.end;
        }
    }

    std::vector<FunctionCost> rows;
    for (const profile::FunctionId id : tallies.ids()) {
        const Tally& tally = tallies[id];
        if (tally.counted_until != 0) rows.push_back({id, tally.self, tally.total});
    }
    apply_details(profile, costs, rows);
    return rows;
}

}  // namespace

void apply_details(const profile::Profile& profile, const Costs& costs,
                   std::vector<FunctionCost>& functions) {
    if (costs.details.empty()) return;
    base::Table<profile::FunctionId, FunctionCost> all;
    for (const profile::FunctionId id : profile.functions.ids()) all.add({id});
    for (const FunctionCost& row : functions) all[row.function] = row;
    for (const Detail& detail : costs.details) {
        FunctionCost& callee = all[profile.lines_of(detail.callee).front().function];
        add(callee.self, detail.self);
        add(callee.total, detail.total);
        callee.total = std::min(callee.total, costs.measure.total);
        FunctionCost& holder = all[detail.holder];
        const int64_t moved = std::min(detail.self, holder.self);
        holder.self = difference(holder.self, moved);
        if (!detail.is_in_holders_total) holder.total = difference(holder.total, moved);
    }
    std::erase_if(all, [](const FunctionCost& row) { return row.self == 0 && row.total == 0; });
    functions = std::move(all);
}

std::vector<FunctionCost> function_costs(const profile::Profile& profile, const Costs& costs) {
    std::vector<FunctionCost> rows = profile.import.callers == profile::Callers::arcs
                                         ? functions_by_arcs(profile, costs)
                                         : functions_by_stacks(profile, costs);
    std::ranges::sort(rows, [](const FunctionCost& a, const FunctionCost& b) {
        return std::tuple(magnitude(b.self), magnitude(b.total), a.function) <
               std::tuple(magnitude(a.self), magnitude(a.total), b.function);
    });
    return rows;
}

}  // namespace sonde::analysis
