#include "analysis/diff/change_tree.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "analysis/call_tree.h"
#include "analysis/function_paths.h"

namespace sonde::analysis {
namespace {

// Every trial's stacks, as paths that they share.
struct SharedPaths {
    FunctionPaths paths;
    std::vector<base::Table<profile::StackId, PathId>> of_trial;
    base::Table<PathId, double> weights;  // Each path's own cost, in all runs together.
};

SharedPaths share_paths(const Comparison& comparison) {
    std::vector<profile::FunctionId> aliases;
    for (const profile::FunctionId id : comparison.pairing.functions.ids()) {
        const uint32_t set = comparison.pairing.functions[id].unpaired;
        aliases.push_back(
            set == PairedFunction::is_paired ? id : comparison.pairing.unpaired[set].first);
    }
    SharedPaths shared;
    for (const Trial& trial : comparison.trials) {
        const auto& path_of = shared.of_trial.emplace_back(
            shared.paths.add_stacks(trial.profile, trial.costs.charges, aliases));
        shared.weights.resize(shared.paths.all().size());
        const double scale = comparison.scale_of(trial);
        for (const Charge& charge : trial.costs.charges) {
            shared.weights[path_of[charge.stack]] +=
                scale * std::abs(static_cast<double>(charge.value));
        }
    }
    return shared;
}

// The tree that is shown, and the node of it at which each shared path's cost ends.
struct ShownPaths {
    FunctionPaths paths;
    base::Table<PathId, PathId> ends;
};

std::optional<ShownPaths> show_from_callers(const SharedPaths& shared, double least, size_t most) {
    const auto count = static_cast<uint32_t>(shared.weights.size());
    base::Table<PathId, double> totals = shared.weights;
    for (uint32_t i = count - 1; i > 0; --i) {
        totals[shared.paths[PathId{i}].caller] += totals[PathId{i}];
    }
    ShownPaths shown;
    shown.ends.resize(count);
    for (uint32_t i = 1; i < count; ++i) {
        const FunctionPath& path = shared.paths[PathId{i}];
        const PathId caller = shown.ends[path.caller];
        shown.ends[PathId{i}] =
            totals[PathId{i}] < least ? caller : shown.paths.extend(caller, path.function);
        if (shown.paths.all().size() > most) return std::nullopt;
    }
    return shown;
}

// Walks up from all the leaves at once, a level at a time, and gives up on those that become thin.
std::optional<ShownPaths> show_from_callees(const SharedPaths& shared, double least, size_t most) {
    struct Climber {
        PathId leaf{};
        PathId at{};
    };
    std::vector<Climber> climbers;
    for (const PathId id : shared.weights.ids()) {
        if (id != PathId::empty && shared.weights[id] > 0) climbers.push_back({id, id});
    }
    ShownPaths shown;
    shown.ends.resize(shared.weights.size());
    const auto next_node = [&](const Climber& climber) {
        return std::pair(shown.ends[climber.leaf], shared.paths[climber.at].function);
    };
    for (uint32_t depth = 0; depth < max_inverted_depth && !climbers.empty(); ++depth) {
        absl::flat_hash_map<std::pair<PathId, profile::FunctionId>, double> totals;
        for (const Climber& climber : climbers) {
            totals[next_node(climber)] += shared.weights[climber.leaf];
        }
        std::erase_if(climbers, [&](auto& climber) { return totals[next_node(climber)] < least; });
        for (Climber& climber : climbers) {
            const auto [parent, function] = next_node(climber);
            shown.ends[climber.leaf] = shown.paths.extend(parent, function);
            climber.at = shared.paths[climber.at].caller;
        }
        std::erase_if(climbers, [](const Climber& climber) { return climber.at == PathId::empty; });
        if (shown.paths.all().size() > most) return std::nullopt;
    }
    return shown;
}

struct PathTallies {
    ChangeTally self;
    ChangeTally total;
};

base::Table<PathId, PathTallies> tally_paths(const Comparison& comparison,
                                             const SharedPaths& shared, const ShownPaths& shown) {
    const auto count = static_cast<uint32_t>(shown.paths.all().size());
    base::Table<PathId, PathTallies> tallies(count);
    for (size_t i = 0; i < comparison.trials.size(); ++i) {
        const Trial& trial = comparison.trials[i];
        const auto by_node = [&](const Costs& costs, double unit) {
            base::Table<PathId, double> values(count);
            double attributed = 0;
            for (const Charge& charge : costs.charges) {
                const auto value = static_cast<double>(charge.value);
                values[shown.ends[shared.of_trial[i][charge.stack]]] += value * unit;
                attributed += value;
            }
            values[PathId::empty] += (static_cast<double>(costs.measure.total) - attributed) * unit;
            return values;
        };
        const double scale = comparison.scale_of(trial);
        auto values = by_node(trial.costs, scale);
        auto variances = by_node(trial.variances, trial.variance_unit * scale * scale);
        for (const PathId id : tallies.ids()) {
            tallies[id].self.add(trial, values[id], variances[id]);
        }
        for (uint32_t at = count; at-- > 0;) {
            const PathId id{at};
            tallies[id].total.add(trial, values[id], variances[id]);
            values[shown.paths[id].caller] += values[id];
            variances[shown.paths[id].caller] += variances[id];
        }
    }
    return tallies;
}

std::vector<ChangeNode> in_preorder(const Comparison& comparison, const FunctionPaths& paths,
                                    const base::Table<PathId, PathTallies>& tallies) {
    const auto count = static_cast<uint32_t>(tallies.size());
    base::Table<PathId, uint32_t> sizes(count, 1);
    for (uint32_t i = count - 1; i > 0; --i) sizes[paths[PathId{i}].caller] += sizes[PathId{i}];
    std::vector<PathId> order;
    for (uint32_t i = 1; i < count; ++i) order.push_back(PathId{i});
    std::ranges::stable_sort(order, {}, [&](PathId id) {
        return std::pair<PathId, std::string_view>(
            paths[id].caller, comparison.pairing.functions[paths[id].function].name);
    });

    std::vector<ChangeNode> nodes(count);
    base::Table<PathId, uint32_t> next_free(count);
    const auto place = [&](PathId id, uint32_t at) {
        nodes[at] = {paths[id].function, paths[id].depth, at + sizes[id],
                     tallies[id].self.result(comparison.counts()),
                     tallies[id].total.result(comparison.counts())};
        next_free[id] = at + 1;
    };
    place(PathId::empty, 0);
    for (const PathId id : order) {
        uint32_t& at = next_free[paths[id].caller];
        place(id, at);
        at += sizes[id];
    }
    return nodes;
}

}  // namespace

ChangeTree change_tree(const Comparison& comparison, bool is_inverted, size_t most_nodes) {
    const SharedPaths shared = share_paths(comparison);
    const double whole = std::accumulate(shared.weights.begin(), shared.weights.end(), 0.0);
    const auto show = is_inverted ? show_from_callees : show_from_callers;
    // An inverted tree has a branch for every leaf, and so many times the nodes.
    const bool is_hopeless = is_inverted && shared.weights.size() > most_nodes / 8;
    for (const double threshold : {0.0, 1e-6, 1e-5, 1e-4, 1e-3}) {
        if (threshold < 1e-5 && is_hopeless) continue;
        const auto shown =
            show(shared, threshold * whole, threshold < 1e-3 ? most_nodes : SIZE_MAX);
        if (!shown) continue;
        return {in_preorder(comparison, shown->paths, tally_paths(comparison, shared, *shown)),
                threshold};
    }
    return {};
}

}  // namespace sonde::analysis
