#include "analysis/graph_outline.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>

#include "analysis/arithmetic.h"
#include "analysis/own_code.h"

namespace sonde::analysis {
namespace {

using profile::FunctionId;

double size_of_cost(int64_t value) { return std::abs(static_cast<double>(value)); }

// Without stacks, recursive calls have no cost. In gprof's cycles they are still how the members
// come by theirs. Where costs are measured, they matter only if they are many of the callee's
// calls.
double weight_of_arc(const CallGraph& graph, const CallArc& arc) {
    if (arc.value != 0 || graph.has_stacks || !graph.is_recursive(arc)) {
        return size_of_cost(arc.value);
    }
    const GraphNode& callee = graph.node(arc.callee);
    const double part = share(arc.calls, callee.calls + callee.self_calls);
    constexpr double many = 0.25;
    return graph.shares_by_calls || part >= many ? size_of_cost(callee.total) * part : 0;
}

// What a picture would lose by joining a function's callers straight to its callees.
double telling_cost(const CallGraph& graph, const GraphNode& node, bool is_own) {
    const auto beside_heaviest = [&](const std::vector<uint32_t>& arcs) {
        double heaviest = 0;
        for (const uint32_t index : arcs) {
            const CallArc& arc = graph.arcs[index];
            if (arc.caller != arc.callee) heaviest = std::max(heaviest, size_of_cost(arc.value));
        }
        return std::max(0.0, size_of_cost(node.total) - heaviest);
    };
    const double split = beside_heaviest(node.callees);
    const double gathered = node.is_entry ? 0 : beside_heaviest(node.callers);
    const double cost = 2 * size_of_cost(node.self) + split + gathered / 2;
    // The user knows their own functions, and can change them.
    return is_own ? 2 * cost + size_of_cost(node.total) / 2 : cost + size_of_cost(node.total) / 100;
}

FunctionSet choose_functions(const profile::Profile& profile, const CallGraph& graph,
                             const OutlineOptions& options, GraphOutline& result) {
    const FunctionSet own = own_functions(profile);
    constexpr double least_startup_self = 0.005;
    const bool shows_startup = options.most_functions == SIZE_MAX;
    std::vector<std::pair<double, FunctionId>> ranked;
    for (const GraphNode& node : graph.nodes) {
        if (!node.is_in_focus) continue;
        if (!graph.reaches(node.total, options.threshold)) {
            ++result.light_functions;
        } else if (node.is_startup && !node.is_named && !shows_startup &&
                   !graph.reaches(node.self, least_startup_self)) {
            ++result.other_functions;
        } else {
            const bool is_start = std::ranges::any_of(node.callers, [&](uint32_t arc) {
                return graph.node(graph.arcs[arc].caller).is_startup;
            });
            double rank = telling_cost(graph, node, own[node.function]);
            if (!profile.functions[node.function].is_named) rank /= 3;  // An address tells little.
            if (node.is_named || is_start || (node.is_entry && !node.is_startup)) {
                rank += size_of_cost(node.total) * (node.is_named ? 100 : 1);
            }
            ranked.emplace_back(rank, node.function);
        }
    }
    std::ranges::stable_sort(ranked, std::greater(), &std::pair<double, FunctionId>::first);
    const size_t count = std::min(ranked.size(), options.most_functions);
    result.other_functions += ranked.size() - count;
    FunctionSet kept(profile.functions.size());
    for (size_t i = 0; i < count; ++i) kept[ranked[i].second] = true;
    return kept;
}

// Follows a function's cost back through callers that are left out, sharing it among each one's
// callers by their costs, to the functions that are kept.
std::map<FunctionId, double> trace_back(const CallGraph& graph, const FunctionSet& kept,
                                        const GraphNode& start) {
    const double least = size_of_cost(start.total) / 1000;
    constexpr int most_steps = 2000;  // A cycle never runs dry.
    const auto weight = [&](uint32_t index) {
        const CallArc& arc = graph.arcs[index];
        if (arc.caller == arc.callee) return 0.0;
        return graph.shares_by_calls ? weight_of_arc(graph, arc) : size_of_cost(arc.value);
    };
    std::map<FunctionId, double> found;
    std::map<uint32_t, double, std::greater<>> waiting;  // By position: callees mostly come first.
    for (const uint32_t index : start.callers) {
        const CallArc& arc = graph.arcs[index];
        if (!kept[arc.caller]) waiting[graph.positions[arc.caller]] += weight(index);
    }
    for (int step = 0; step < most_steps && !waiting.empty(); ++step) {
        const auto [position, cost] = *waiting.begin();
        waiting.erase(waiting.begin());
        const GraphNode& node = graph.nodes[position];
        // A new thread's cost is not its creator's, although `clone` has both among its arcs.
        if (cost <= least || !node.is_in_focus || node.is_startup) continue;
        double whole = 0;
        for (const uint32_t index : node.callers) whole += weight(index);
        for (const uint32_t index : node.callers) {
            if (weight(index) == 0) continue;
            const FunctionId caller = graph.arcs[index].caller;
            (kept[caller] ? found[caller] : waiting[graph.positions[caller]]) +=
                cost * weight(index) / whole;
        }
    }
    return found;
}

// The graph's own arcs between kept functions, and those that pass over the others.
std::vector<CallArc> join_kept(const profile::Profile& profile, const CallGraph& graph,
                               const FunctionSet& kept) {
    std::vector<CallArc> arcs;
    absl::flat_hash_map<std::pair<FunctionId, FunctionId>, size_t> index;
    const auto between = [&](FunctionId caller, FunctionId callee) -> CallArc& {
        const auto [found, is_new] = index.try_emplace(std::pair(caller, callee), arcs.size());
        if (is_new) arcs.push_back({.caller = caller, .callee = callee, .site = {caller}});
        return arcs[found->second];
    };
    for (const CallArc& arc : graph.arcs) {
        if (kept[arc.caller] && kept[arc.callee]) between(arc.caller, arc.callee) = arc;
    }
    for (const CallArc& summed : sum_paths(profile, graph.paths, kept).arcs) {
        CallArc& arc = between(summed.caller, summed.callee);
        if (graph.has_details) {
            add(arc.value, arc.indirect = summed.indirect);
            continue;
        }
        const int64_t calls = arc.calls;
        arc = summed;
        arc.calls = calls;
    }
    for (const GraphNode& node : graph.nodes) {
        if (graph.has_stacks || !kept[node.function]) continue;
        for (const auto& [caller, cost] : trace_back(graph, kept, node)) {
            if (caller == node.function) continue;
            CallArc& arc = between(caller, node.function);
            // Arcs in recursion can count a cost many times, but none has more than its ends.
            const double most =
                std::min(size_of_cost(node.total), size_of_cost(graph.node(caller).total));
            arc.indirect = std::llround(std::clamp(most - size_of_cost(arc.value), 0.0, cost));
            add(arc.value, arc.indirect);
        }
    }
    std::ranges::stable_sort(arcs, std::greater(),
                             [&](const CallArc& arc) { return weight_of_arc(graph, arc); });
    return arcs;
}

// Chooses among arcs that are sorted by weight.
class ArcChooser {
public:
    ArcChooser(const CallGraph& graph, const std::vector<CallArc>& arcs)
        : graph_(graph), arcs_(arcs), is_chosen_(arcs.size()) {
        for (uint32_t i = 0; i < arcs.size(); ++i) out_[arcs[i].caller].push_back(i);
    }

    // The heaviest way in to every function, so that none floats.
    void connect(const std::vector<FunctionId>& functions) {
        FunctionSet is_called(graph_.positions.size());
        for (const CallArc& arc : arcs_) {
            if (arc.caller != arc.callee) is_called[arc.callee] = true;
        }
        FunctionSet is_reached(graph_.positions.size());
        std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> frontier;
        const auto reach = [&](FunctionId function) {
            if (is_reached[function]) return false;
            is_reached[function] = true;
            for (const uint32_t index : out_[function]) frontier.push(index);
            return true;
        };
        for (const FunctionId function : functions) {
            if (!is_called[function]) reach(function);
        }
        // What is then still out of reach starts with a cycle.
        for (size_t next = 0; !frontier.empty() || next < functions.size();) {
            if (frontier.empty()) {
                reach(functions[next++]);
                continue;
            }
            const uint32_t index = frontier.top();
            frontier.pop();
            if (reach(arcs_[index].callee)) choose(index);
        }
    }

    void add_others(const OutlineOptions& options, size_t functions) {
        constexpr size_t few_arcs = 40;
        const size_t most = options.thins_arcs ? std::max(few_arcs, functions * 3 / 2) : SIZE_MAX;
        for (uint32_t i = 0; i < arcs_.size() && count_ < most; ++i) {
            const CallArc& arc = arcs_[i];
            const double weight = weight_of_arc(graph_, arc);
            if (weight < options.arc_threshold * size_of_cost(graph_.focused_total)) break;
            if (!is_chosen_[i] && !(options.thins_arcs && is_redundant(arc))) choose(i);
        }
    }

    bool is_chosen(size_t index) const { return is_chosen_[index]; }

private:
    void choose(uint32_t index) {
        is_chosen_[index] = true;
        ++count_;
    }

    // An indirect arc that is a small part of its callee, and that other arcs already imply.
    bool is_redundant(const CallArc& arc) {
        constexpr double small_part = 0.2;
        if (arc.indirect == 0 || share(arc.indirect, arc.value) < 0.5) return false;
        if (arc.caller == arc.callee) return true;
        if (share(arc.value, graph_.node(arc.callee).total) >= small_part) return false;
        std::vector<FunctionId> found = {arc.caller};
        FunctionSet is_found(graph_.positions.size());
        for (size_t next = 0; next < found.size() && !is_found[arc.callee]; ++next) {
            for (const uint32_t index : out_[found[next]]) {
                const FunctionId callee = arcs_[index].callee;
                if (!is_chosen_[index] || is_found[callee]) continue;
                is_found[callee] = true;
                found.push_back(callee);
            }
        }
        return is_found[arc.callee];
    }

    const CallGraph& graph_;
    const std::vector<CallArc>& arcs_;
    absl::flat_hash_map<FunctionId, std::vector<uint32_t>> out_;
    std::vector<bool> is_chosen_;
    size_t count_ = 0;
};

}  // namespace

GraphOutline outline(const profile::Profile& profile, const CallGraph& graph,
                     const OutlineOptions& options) {
    GraphOutline result;
    const FunctionSet kept = choose_functions(profile, graph, options, result);
    for (const GraphNode& node : graph.nodes) {
        if (kept[node.function]) result.functions.push_back(node.function);
    }
    if (result.functions.empty()) return result;
    const std::vector<CallArc> arcs = join_kept(profile, graph, kept);
    ArcChooser chooser(graph, arcs);
    chooser.connect(result.functions);
    chooser.add_others(options, result.functions.size());
    for (size_t i = 0; i < arcs.size(); ++i) {
        if (chooser.is_chosen(i)) result.arcs.push_back(arcs[i]);
    }
    result.dropped_arcs = arcs.size() - result.arcs.size();
    return result;
}

}  // namespace sonde::analysis
