#include "analysis/counts/inlined_code.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "analysis/code_tree.h"

namespace sonde::analysis {

using profile::FunctionId;
using profile::SourceLine;

std::vector<FunctionCost> inlined_costs(const profile::Profile& profile, const Costs& costs) {
    if (!costs.is_by_instruction()) return {};
    const CodeTree tree = code_tree(profile, costs);
    base::Table<FunctionId, CodeSum> sums(profile.functions.size());
    for (uint32_t i = 1; i < tree.nodes.size(); ++i) {
        const CostNode& node = tree.nodes[i];
        const auto lines = profile.all_lines_of(node.frame);
        for (size_t depth = 0; depth + 1 < lines.size(); ++depth) {
            sums[lines[depth].function].charge(i, node, depth == 0 ? node.self : 0, 0);
        }
    }
    std::vector<FunctionCost> rows;
    for (const FunctionId id : sums.ids()) {
        const CodeCost& cost = sums[id].cost();
        if (cost.total != 0) rows.push_back({id, cost.self, tree.limited(cost.total, id)});
    }
    std::ranges::stable_sort(rows, std::greater(), [](const FunctionCost& row) {
        return std::pair(row.self, row.total);
    });
    return rows;
}

std::span<const SourceLine> hosts_lines(const profile::Profile& profile, profile::FrameId frame) {
    const SourceLine& shown = profile.lines_of(frame).front();
    auto lines = profile.all_lines_of(frame);
    while (lines.size() > 1 && (lines[0].file != shown.file || lines[0].line != shown.line)) {
        lines = lines.subspan(1);
    }
    return lines;
}

std::vector<LineCost> lines_by_host(const profile::Profile& profile, const Costs& costs,
                                    FunctionId host) {
    FunctionSet hosts(profile.functions.size());
    hosts[host] = true;
    return lines_by_host(profile, code_tree(profile, costs), hosts);
}

std::vector<LineCost> lines_by_host(const profile::Profile& profile, const CodeTree& tree,
                                    const FunctionSet& hosts) {
    absl::flat_hash_map<SourceLine, CodeSum> sums;
    for (uint32_t i = 1; i < tree.nodes.size(); ++i) {
        const CostNode& node = tree.nodes[i];
        const FunctionId host = profile.lines_of(node.frame).front().function;
        if (node.total == 0 || !hosts[host]) continue;
        int64_t self = node.self;
        for (const SourceLine& line : hosts_lines(profile, node.frame)) {
            sums[{host, line.file, line.line}].charge(i, node, std::exchange(self, 0), 0);
        }
    }
    std::vector<LineCost> rows;
    rows.reserve(sums.size());
    for (const auto& [line, sum] : sums) {
        rows.push_back({line, {sum.cost().self, tree.limited(sum.cost().total, line.function)}});
    }
    std::ranges::sort(rows, {}, &LineCost::line);
    return rows;
}

}  // namespace sonde::analysis
