#include "analysis/function_lines.h"

#include <algorithm>
#include <map>

#include "analysis/arc_costs.h"
#include "analysis/arithmetic.h"
#include "analysis/counts/inlined_code.h"

namespace sonde::analysis {
namespace {

struct FunctionLine {
    CodeCost cost;
    uint32_t open = 0;  // How often it is on the current path.
};
using FunctionLines = std::map<std::pair<profile::FileId, uint32_t>, FunctionLine>;

FunctionLines lines_in_paths(const profile::Profile& profile, std::span<const PathStep> steps,
                             profile::FunctionId function) {
    FunctionLines lines;
    std::vector<std::pair<uint32_t, FunctionLine*>> open;
    for (const PathStep& step : steps) {
        for (; !open.empty() && open.back().first >= step.depth; open.pop_back()) {
            --open.back().second->open;
        }
        const profile::SourceLine& place = profile.lines[step.line];
        if (place.function != function) continue;
        FunctionLine& line = lines[{place.file, place.line}];
        add(line.cost.self, step.self);
        if (line.open++ == 0) add(line.cost.total, step.total);
        open.emplace_back(step.depth, &line);
    }
    return lines;
}

FunctionLines lines_in_arcs(const Selection& selection, const CallGraph& graph,
                            profile::FunctionId function) {
    const profile::Profile& profile = selection.profile();
    const Costs costs = selection.costs(graph.measure.name);
    FunctionLines lines = lines_in_paths(profile, call_paths(profile, costs), function);
    for (const auto& [caller_frame, callee_frame, arc] : site_costs(profile, graph.measure.name)) {
        if (arc.caller != function) continue;
        const profile::SourceLine& site = profile.lines_of(caller_frame).front();
        // The source counts a cost again at each turn of a recursion.
        int64_t& total = lines[{site.file, site.line}].cost.total;
        add(total, arc.value);
        total = std::min(total, graph.node(function).total);
    }
    return lines;
}

FunctionLines lines_in_counts(const Selection& selection, const CallGraph& graph,
                              profile::FunctionId function) {
    FunctionLines lines;
    for (const auto& [line, cost] :
         lines_by_host(selection.profile(), selection.costs(graph.measure.name), function)) {
        lines[{line.file, line.line}].cost = cost;
    }
    return lines;
}

}  // namespace

std::vector<LineCost> function_lines(const Selection& selection, const CallGraph& graph,
                                     profile::FunctionId function) {
    const FunctionLines lines =
        selection.profile().run.is_counted ? lines_in_counts(selection, graph, function)
        : graph.has_stacks ? lines_in_paths(selection.profile(), graph.paths, function)
                           : lines_in_arcs(selection, graph, function);
    std::vector<LineCost> rows;
    for (const auto& [place, line] : lines) {
        if (place.second == 0 || line.cost.total == 0) continue;
        rows.push_back({{function, place.first, place.second}, line.cost});
    }
    std::ranges::stable_sort(rows, std::greater(),
                             [](const LineCost& row) { return row.cost.total; });
    return rows;
}

}  // namespace sonde::analysis
