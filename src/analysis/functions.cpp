#include "analysis/functions.h"

#include <algorithm>
#include <tuple>

#include "analysis/arithmetic.h"
#include "analysis/cost_tree.h"

namespace sonde::analysis {

std::vector<FunctionCost> function_costs(const profile::Profile& profile, const Costs& costs) {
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
    std::ranges::sort(rows, [](const FunctionCost& a, const FunctionCost& b) {
        return std::tie(b.self, b.total, a.function) < std::tie(a.self, a.total, b.function);
    });
    return rows;
}

}  // namespace sonde::analysis
