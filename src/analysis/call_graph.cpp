#include "analysis/call_graph.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "analysis/arc_costs.h"
#include "analysis/arithmetic.h"
#include "analysis/counts/count_costs.h"
#include "analysis/listing_parts.h"
#include "analysis/own_code.h"
#include "analysis/stack_lines.h"
#include "base/error.h"

namespace sonde::analysis {
namespace {

using profile::FunctionId;
using profile::Profile;
using ArcEnds = std::pair<FunctionId, FunctionId>;

constexpr uint32_t unreached_level = UINT32_MAX;

// Empty for no name.
FunctionSet functions_named(const Profile& profile, const std::string& name) {
    FunctionSet named;
    if (name.empty()) return named;
    const PickedCode picked(profile, name);
    for (const FunctionId id : profile.functions.ids()) named.add(picked.names(id));
    return named;
}

class GraphBuilder {
public:
    GraphBuilder(const Selection& selection, const GraphFocus& focus)
        : selection_(selection),
          profile_(selection.profile()),
          focus_(focus),
          roots_(functions_named(profile_, focus.root)),
          leaves_(functions_named(profile_, focus.leaf)) {
        graph_.positions.assign(profile_.functions.size(), CallGraph::absent);
        if (is_whole() && !profile_.leftover_arcs.empty()) {
            other_contexts_ = find_other_contexts(profile_);
        }
    }

    CallGraph build(const Costs& costs) && {
        graph_.measure = costs.measure;
        graph_.focused_total = costs.measure.total;
        graph_.has_stacks = profile_.import.callers != profile::Callers::arcs;
        graph_.shares_by_calls =
            profile_.import.shares_by_calls || (!graph_.has_stacks && !profile_.arcs.empty() &&
                                                is_shared_by_calls(profile_, costs.measure.name));
        graph_.has_stacks ? read_stacks(costs) : read_arcs(costs);
        link_arcs();
        const auto cycles = cycles_of_arcs();
        mark_entries(cycles);
        sort_nodes();
        sum_cycles(cycles);
        apply_focus();
        return std::move(graph_);
    }

private:
    GraphNode& node_for(FunctionId function) {
        if (graph_.positions[function] == CallGraph::absent) {
            graph_.positions[function] = graph_.nodes.size();
            graph_.nodes.push_back({.function = function});
        }
        return graph_.node(function);
    }

    void add_functions(const std::vector<FunctionCost>& functions) {
        for (const FunctionCost& cost : functions) {
            GraphNode& node = node_for(cost.function);
            node.self = cost.self;
            node.total = cost.total;
        }
    }

    absl::flat_hash_map<ArcEnds, uint32_t> index_arcs() const {
        absl::flat_hash_map<ArcEnds, uint32_t> index(graph_.arcs.size());
        for (const CallArc& arc : graph_.arcs) {
            index.try_emplace({arc.caller, arc.callee}, index.size());
        }
        return index;
    }

    void read_stacks(const Costs& costs) {
        std::vector<PathStep>& paths = graph_.paths = call_paths(profile_, costs);
        if (!roots_.empty()) keep_from_roots(profile_, paths, roots_);
        if (!leaves_.empty()) keep_to_leaves(profile_, paths, leaves_);
        PathSums sums = sum_paths(profile_, paths);
        graph_.arcs = std::move(sums.arcs);
        if (is_whole()) {
            apply_details(profile_, costs, sums.functions);
            add_detail_arcs(costs, &CallArc::value);
        }
        add_functions(sums.functions);
        int64_t total = 0;
        for (const PathStep& step : paths) {
            if (step.depth != 0) continue;
            const FunctionId function = profile_.lines[step.line].function;
            if (function != other_contexts_) node_for(function).is_entry = true;
            add(total, step.total);
        }
        if (!is_whole()) graph_.focused_total = total;
        if (profile_.import.callers == profile::Callers::stacks && selection_.find("calls")) {
            count_calls_in_stacks();
        }
    }

    bool is_whole() const { return roots_.empty() && leaves_.empty(); }

    // Leftover arcs take the place of the calls of `[other contexts]`.
    void add_detail_arcs(const Costs& costs, int64_t CallArc::*field) {
        if (other_contexts_) {
            std::erase_if(graph_.arcs, [&](auto& arc) { return arc.callee == other_contexts_; });
        }
        if (costs.details.empty()) return;
        graph_.has_details = true;
        auto index = index_arcs();
        for (const Detail& detail : costs.details) {
            const FunctionId callee = profile_.lines_of(detail.callee).front().function;
            const bool counts_calls = field == &CallArc::calls;
            if (!detail.site && detail.holder == other_contexts_) {
                node_for(callee).is_entry = true;
                if (counts_calls) add(node_for(callee).calls, detail.self);
                continue;
            }
            const profile::SourceLine site = detail.site ? profile_.lines_of(*detail.site).front()
                                                         : profile::SourceLine{detail.holder};
            const auto [found, is_new] =
                index.try_emplace({site.function, callee}, graph_.arcs.size());
            if (is_new)
                graph_.arcs.push_back({.caller = site.function, .callee = callee, .site = site});
            CallArc& arc = graph_.arcs[found->second];
            arc.has_other_sites |= arc.site != site;
            add(arc.*field, counts_calls ? detail.self : detail.total);
            if (!counts_calls) add(arc.self, detail.self);
        }
    }

    // Each call is charged to the stack that it made.
    void count_calls_in_stacks() {
        graph_.has_calls = true;
        const Costs calls = selection_.costs("calls");
        std::vector<PathStep> steps = call_paths(profile_, calls);
        if (!roots_.empty()) keep_from_roots(profile_, steps, roots_);
        auto index = index_arcs();
        std::vector<profile::SourceLine> path;
        for (const PathStep& step : steps) {
            path.resize(step.depth);
            path.push_back(profile_.lines[step.line]);
            const FunctionId callee = path.back().function;
            if (callee == other_contexts_) continue;
            if (step.depth == 0) {
                if (leaves_.empty()) add(node_for(callee).calls, step.self);
                continue;
            }
            const profile::SourceLine& site = path[step.depth - 1];
            const ArcEnds ends(site.function, callee);
            if (!leaves_.empty() && !index.contains(ends)) continue;
            const auto [found, is_new] = index.try_emplace(ends, graph_.arcs.size());
            if (is_new)
                graph_.arcs.push_back({.caller = ends.first, .callee = callee, .site = site});
            add(graph_.arcs[found->second].calls, step.self);
        }
        if (is_whole()) add_detail_arcs(calls, &CallArc::calls);
    }

    void read_arcs(const Costs& costs) {
        add_functions(function_costs(profile_, costs));
        absl::flat_hash_map<ArcEnds, uint32_t> index;
        std::vector<int64_t> best_sites;
        for (const SiteCost& site : site_costs(profile_, costs.measure.name)) {
            const ArcCost& cost = site.arc;
            const auto [found, is_new] =
                index.try_emplace({cost.caller, cost.callee}, graph_.arcs.size());
            if (is_new) {
                graph_.arcs.push_back({.caller = cost.caller, .callee = cost.callee});
                best_sites.push_back(INT64_MIN);
            }
            CallArc& arc = graph_.arcs[found->second];
            add(arc.value, cost.value);
            add(arc.calls, cost.calls);
            graph_.has_calls |= cost.calls != 0;
            const profile::SourceLine& line = profile_.lines_of(site.caller_frame).front();
            arc.has_other_sites |= !is_new && line != arc.site;
            if (cost.value < best_sites[found->second]) continue;
            best_sites[found->second] = cost.value;
            arc.site = line;
        }
        if (graph_.shares_by_calls) return;
        // The source counts a cost again at each turn of a recursion.
        for (CallArc& arc : graph_.arcs) {
            const int64_t callers_total = node_for(arc.caller).total;
            arc.value = std::min({arc.value, callers_total, node_for(arc.callee).total});
        }
    }

    void link_arcs() {
        std::ranges::sort(graph_.arcs, [](const CallArc& a, const CallArc& b) {
            return std::tie(b.value, b.calls, a.caller, a.callee) <
                   std::tie(a.value, a.calls, b.caller, b.callee);
        });
        for (uint32_t i = 0; i < graph_.arcs.size(); ++i) {
            const CallArc& arc = graph_.arcs[i];
            node_for(arc.caller).callees.push_back(i);
            GraphNode& callee = node_for(arc.callee);
            callee.callers.push_back(i);
            add(arc.caller == arc.callee ? callee.self_calls : callee.calls, arc.calls);
        }
    }

    base::Table<FunctionId, uint32_t> cycles_of_arcs() const {
        std::vector<ArcCost> arcs;
        arcs.reserve(graph_.arcs.size());
        for (const CallArc& arc : graph_.arcs) {
            arcs.push_back({arc.caller, arc.callee, arc.calls, arc.value});
        }
        return find_cycles(profile_.functions.size(), arcs);
    }

    bool starts_thread(const GraphNode& node) const {
        const profile::Function& function = profile_.functions[node.function];
        if (profile_.modules[function.module].kind != profile::ModuleKind::file) return false;
        return std::ranges::any_of(node.callees, [&](uint32_t arc) {
            const profile::Function& callee = profile_.functions[graph_.arcs[arc].callee];
            return starts_program(function, callee) ||
                   (callee.symbol == "start_thread" &&
                    function.symbol.find("clone") != std::string::npos) ||
                   ((callee.symbol.starts_with("__libc_start_") ||
                     callee.symbol == "(below main)") &&
                    node.callers.empty() && (function.symbol == "_start" || !function.is_named));
        });
    }

    // The layers between the C runtime and `main` or a thread's function.
    bool passes_start_on(const GraphNode& node) const {
        const std::string_view name = profile_.functions[node.function].name;
        const auto has = [&](std::string_view part) { return name.find(part) != name.npos; };
        if (name == "(below main)" || name == "_start" || name.starts_with("__libc_start_"))
            return true;
        const profile::Function& function = profile_.functions[node.function];
        const bool is_trampoline =
            (!function.is_named && is_runtime_module(profile_.modules[function.module])) ||
            has("std::thread::_State_impl") || has("std::thread::_Invoker") ||
            has("std::__invoke") || has("execute_native_thread_routine") || has("__thread_proxy") ||
            has("__thread_execute") || has("std::rt::lang_start") ||
            has("__rust_begin_short_backtrace");
        return is_trampoline && std::ranges::all_of(node.callers, [&](uint32_t arc) {
                   return graph_.node(graph_.arcs[arc].caller).is_startup;
               });
    }

    void mark_entries(const base::Table<FunctionId, uint32_t>& cycles) {
        std::vector<bool> is_entered(profile_.functions.size() + 1);
        for (GraphNode& node : graph_.nodes) {
            node.cycle = cycles[node.function];
            node.is_startup = starts_thread(node) || passes_start_on(node);
        }
        for (GraphNode& node : graph_.nodes) {
            const bool is_called = std::ranges::any_of(
                node.callers, [&](uint32_t arc) { return !graph_.is_recursive(graph_.arcs[arc]); });
            if (node.cycle == 0 && !is_called) node.is_entry = true;
            if (is_called || node.is_entry) is_entered[node.cycle] = true;
        }
        for (GraphNode& node : graph_.nodes) {
            if (node.cycle == 0 || is_entered[node.cycle]) continue;
            is_entered[node.cycle] = node.is_entry = true;
        }
    }

    // By position, the fewest calls from a start or, against the arcs, to one.
    template <class IsStart>
    std::vector<uint32_t> levels(IsStart is_start, bool follows_calls) const {
        std::vector<uint32_t> found(graph_.nodes.size(), unreached_level);
        std::vector<uint32_t> queue;
        for (uint32_t i = 0; i < found.size(); ++i) {
            if (!is_start(graph_.nodes[i])) continue;
            found[i] = 0;
            queue.push_back(i);
        }
        for (size_t next = 0; next < queue.size(); ++next) {
            const GraphNode& node = graph_.nodes[queue[next]];
            for (const uint32_t index : follows_calls ? node.callees : node.callers) {
                const CallArc& arc = graph_.arcs[index];
                const uint32_t other = graph_.positions[follows_calls ? arc.callee : arc.caller];
                if (found[other] != unreached_level) continue;
                found[other] = found[queue[next]] + 1;
                queue.push_back(other);
            }
        }
        return found;
    }

    void sort_nodes() {
        const auto level = levels([](const GraphNode& node) { return node.is_entry; }, true);
        std::ranges::sort(graph_.nodes, [&](const GraphNode& a, const GraphNode& b) {
            return std::tie(b.total, level[graph_.positions[a.function]], a.function) <
                   std::tie(a.total, level[graph_.positions[b.function]], b.function);
        });
        for (uint32_t i = 0; i < graph_.nodes.size(); ++i) {
            graph_.positions[graph_.nodes[i].function] = i;
        }
    }

    // No stack comes back to a cycle that it has left, so no cost is in two of the arcs out of one.
    void sum_cycles(const base::Table<FunctionId, uint32_t>& numbers) {
        std::vector<GraphCycle>& cycles = graph_.cycles;
        for (const GraphNode& node : graph_.nodes) {
            const uint32_t number = numbers[node.function];
            if (number == 0) continue;
            cycles.resize(std::max<size_t>(cycles.size(), number));
            GraphCycle& cycle = cycles[number - 1];
            cycle.members.push_back(node.function);
            add(cycle.self, node.self);
            add(cycle.total, node.self);
            for (const uint32_t index : node.callees) {
                const CallArc& arc = graph_.arcs[index];
                if (!graph_.is_recursive(arc)) add(cycle.total, arc.value);
            }
            for (const uint32_t index : node.callers) {
                const CallArc& arc = graph_.arcs[index];
                add(graph_.is_recursive(arc) ? cycle.inner_calls : cycle.calls, arc.calls);
            }
        }
        std::erase_if(cycles, [](const GraphCycle& cycle) { return cycle.members.empty(); });
        for (GraphCycle& cycle : cycles) {
            // A leaf's callees are out of focus, but their cost is not.
            cycle.total = std::max(cycle.total, graph_.node(cycle.members.front()).total);
        }
        std::ranges::stable_sort(cycles, std::greater(), &GraphCycle::total);
        for (uint32_t i = 0; i < cycles.size(); ++i) {
            for (const FunctionId member : cycles[i].members) graph_.node(member).cycle = i + 1;
        }
    }

    template <class IsStart>
    void keep_near(IsStart is_start, bool follows_calls) {
        const std::vector<uint32_t> level = levels(is_start, follows_calls);
        for (size_t i = 0; i < level.size(); ++i) {
            graph_.nodes[i].is_in_focus &=
                level[i] != unreached_level && level[i] <= focus_.depth.value_or(SIZE_MAX);
        }
    }

    void keep_near_named(const FunctionSet& named, bool follows_calls) {
        if (named.empty()) return;
        keep_near([&](const GraphNode& node) { return named[node.function]; }, follows_calls);
        int64_t most = 0;
        for (GraphNode& node : graph_.nodes) {
            if (!named[node.function]) continue;
            node.is_named = true;
            most = std::max(most, node.total);
        }
        if (!graph_.has_stacks) graph_.focused_total = std::min(graph_.focused_total, most);
    }

    void apply_focus() {
        if (roots_.empty() && leaves_.empty()) {
            if (!focus_.depth) return;
            const auto is_started = [&](uint32_t arc) {
                return graph_.node(graph_.arcs[arc].caller).is_startup;
            };
            return keep_near(
                [&](const GraphNode& node) {
                    return node.is_entry || std::ranges::any_of(node.callers, is_started);
                },
                true);
        }
        keep_near_named(roots_, true);
        keep_near_named(leaves_, false);
        if (std::ranges::any_of(graph_.nodes, &GraphNode::is_in_focus)) return;
        if (roots_.empty() || leaves_.empty()) {
            base::fail("'{}' has none of the metric {}. --metric picks another.",
                       focus_.root + focus_.leaf, graph_.measure.name);
        }
        base::fail("under the metric {}, no calls lead from '{}' to '{}'{}", graph_.measure.name,
                   focus_.root, focus_.leaf, focus_.depth ? " within that --depth" : "");
    }

    const Selection& selection_;
    const Profile& profile_;
    const GraphFocus& focus_;
    FunctionSet roots_;
    FunctionSet leaves_;
    std::optional<FunctionId> other_contexts_;  // Only if leftover arcs stand in for it.
    CallGraph graph_;
};

}  // namespace

bool CallGraph::reaches(int64_t value, double fraction) const {
    return focused_total == 0 || std::abs(share(value, focused_total)) >= fraction;
}

CallGraph call_graph(const Selection& selection, std::string_view metric, const GraphFocus& focus) {
    return GraphBuilder(selection, focus).build(selection.costs(metric));
}

double usual_threshold(const CallGraph& graph) {
    constexpr ptrdiff_t small_graph = 20;
    return std::ranges::count_if(graph.nodes, &GraphNode::is_in_focus) <= small_graph ? 0 : 0.005;
}

}  // namespace sonde::analysis
