#include "analysis/call_paths.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <tuple>

#include "analysis/arithmetic.h"
#include "analysis/cost_tree.h"

namespace sonde::analysis {
namespace {

class PathSummer {
public:
    explicit PathSummer(const profile::Profile& profile)
        : profile_(profile), tallies_(profile.functions.size()) {}

    void enter(const PathStep& step) {
        pass(step);
        const profile::FunctionId function = profile_.lines[step.line].function;
        Tally& tally = tallies_[function];
        tally.is_seen = true;
        add(tally.self, step.self);
        if (tally.open++ == 0) add(tally.total, step.total);

        Call call{&step};
        if (!open_.empty()) {
            call.arc = enter_arc(*open_.back().step, step);
            call.entry = arcs_[call.arc].caller == function ? open_.back().entry : call.arc;
            if (call.entry != no_arc) add(arcs_[call.entry].self, step.self);
        }
        open_.push_back(call);
    }

    // A step that is left out still ends the calls that are as deep as it is.
    void pass(const PathStep& step) {
        while (!open_.empty() && open_.back().step->depth >= step.depth) leave();
    }

    PathSums finish() && {
        PathSums sums{.arcs = std::move(arcs_)};
        for (const profile::FunctionId id : tallies_.ids()) {
            const Tally& tally = tallies_[id];
            if (tally.is_seen) sums.functions.push_back({id, tally.self, tally.total});
        }
        return sums;
    }

private:
    static constexpr uint32_t no_arc = UINT32_MAX;

    struct Tally {
        int64_t self = 0;
        int64_t total = 0;
        uint32_t open = 0;  // How often it is on the current path.
        bool is_seen = false;
    };
    struct ArcState {
        uint32_t open = 0;
        int64_t best_site = INT64_MIN;
    };
    struct Call {
        const PathStep* step = nullptr;
        uint32_t arc = no_arc;
        uint32_t entry = no_arc;  // The same, but for the function's calls to itself.
    };

    uint32_t enter_arc(const PathStep& from, const PathStep& to) {
        const profile::SourceLine& site = profile_.lines[from.line];
        const profile::FunctionId callee = profile_.lines[to.line].function;
        const auto [found, is_new] =
            arc_index_.try_emplace(std::pair(site.function, callee), arcs_.size());
        const uint32_t index = found->second;
        if (is_new) {
            arcs_.push_back({.caller = site.function, .callee = callee, .is_inlined = true});
            states_.emplace_back();
        }
        CallArc& arc = arcs_[index];
        ArcState& state = states_[index];
        arc.is_inlined &= to.is_inlined;
        if (state.open++ != 0) return index;
        add(arc.value, to.total);
        if (to.depth != from.depth + 1) add(arc.indirect, to.total);
        const auto [place, is_new_site] = sites_.try_emplace({index, site.file, site.line}, 0);
        arc.has_other_sites |= is_new_site && !is_new;
        int64_t& at_site = place->second;
        add(at_site, to.total);
        if (at_site >= state.best_site) {
            state.best_site = at_site;
            arc.site = site;
        }
        return index;
    }

    void leave() {
        const Call& call = open_.back();
        --tallies_[profile_.lines[call.step->line].function].open;
        if (call.arc != no_arc) --states_[call.arc].open;
        open_.pop_back();
    }

    const profile::Profile& profile_;
    base::Table<profile::FunctionId, Tally> tallies_;
    std::vector<CallArc> arcs_;
    std::vector<ArcState> states_;
    absl::flat_hash_map<std::pair<profile::FunctionId, profile::FunctionId>, uint32_t> arc_index_;
    absl::flat_hash_map<std::tuple<uint32_t, profile::FileId, uint32_t>, int64_t> sites_;
    std::vector<Call> open_;
};

}  // namespace

std::vector<PathStep> call_paths(const profile::Profile& profile, const Costs& costs) {
    struct OpenFrame {
        uint32_t end;
        uint32_t callees_depth;
    };
    const std::vector<CostNode> nodes = cost_tree(profile, costs);
    std::vector<OpenFrame> open = {{nodes.front().end, 0}};
    std::vector<PathStep> steps;
    steps.reserve(nodes.size());
    for (uint32_t i = 1; i < nodes.size(); ++i) {
        while (open.back().end <= i) open.pop_back();
        const CostNode& node = nodes[i];
        const profile::Frame& frame = profile.frames[node.frame];
        uint32_t depth = open.back().callees_depth;
        for (uint32_t inner = frame.line_count; inner-- > 0;) {
            steps.push_back({frame.first_line + inner, depth++, inner == 0 ? node.self : 0,
                             node.total, inner + 1 != frame.line_count});
        }
        open.push_back({node.end, depth});
    }
    return steps;
}

void keep_from_roots(const profile::Profile& profile, std::vector<PathStep>& steps,
                     const FunctionSet& roots) {
    constexpr uint32_t outside = UINT32_MAX;
    uint32_t root_depth = outside;
    size_t kept = 0;
    for (PathStep step : steps) {
        if (step.depth <= root_depth) {
            root_depth = roots[profile.lines[step.line].function] ? step.depth : outside;
        }
        if (root_depth == outside) continue;
        step.depth -= root_depth;
        steps[kept++] = step;
    }
    steps.resize(kept);
}

void keep_to_leaves(const profile::Profile& profile, std::vector<PathStep>& steps,
                    const FunctionSet& leaves) {
    struct Found {
        int64_t total = 0;
        bool has_leaf = false;
    };
    // Backwards, a step comes after its callees. They leave their sum one level down.
    std::vector<Found> by_depth;
    std::vector<PathStep> kept;
    for (size_t i = steps.size(); i-- > 0;) {
        PathStep step = steps[i];
        by_depth.resize(std::max<size_t>(by_depth.size(), step.depth + 2));
        const Found below = std::exchange(by_depth[step.depth + 1], {});
        if (!leaves[profile.lines[step.line].function]) {
            if (!below.has_leaf) continue;
            step.self = 0;
            step.total = below.total;
        }
        add(by_depth[step.depth].total, step.total);
        by_depth[step.depth].has_leaf = true;
        kept.push_back(step);
    }
    steps.assign(kept.rbegin(), kept.rend());
}

PathSums sum_paths(const profile::Profile& profile, std::span<const PathStep> steps,
                   const FunctionSet& kept) {
    PathSummer summer(profile);
    for (const PathStep& step : steps) {
        if (kept.empty() || kept[profile.lines[step.line].function]) {
            summer.enter(step);
        } else {
            summer.pass(step);
        }
    }
    return std::move(summer).finish();
}

}  // namespace sonde::analysis
