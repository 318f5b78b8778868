#include "analysis/arc_costs.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "analysis/arithmetic.h"
#include "analysis/buckets.h"
#include "analysis/components.h"

namespace sonde::analysis {
namespace {

using profile::FunctionId;
using CostByFunction = base::Table<FunctionId, int64_t>;

std::optional<profile::MetricId> metric_named(const profile::Profile& profile,
                                              std::string_view name) {
    for (const profile::MetricId id : profile.metrics.ids()) {
        if (name.empty() || profile.metrics[id].name == name) return id;
    }
    return std::nullopt;
}

CostByFunction own_costs_of_all(const profile::Profile& profile, std::string_view name) {
    std::optional<profile::MetricId> metric = metric_named(profile, name);
    const bool counts_samples = !metric && name == "samples";
    if (counts_samples) metric = metric_named(profile, "cpu");
    CostByFunction own(profile.functions.size());
    for (const profile::Sample& sample : profile.samples) {
        if (sample.metric != metric || sample.stack == profile::StackId::empty) continue;
        add(own[profile.lines_of(profile.stacks[sample.stack].frame).front().function],
            counts_samples ? sample.count : sample.value);
    }
    return own;
}

// Every metric's rows repeat a site's calls, but a metric may have no row where it has no cost. So
// the count is the highest that any metric gives.
std::vector<SiteCost> measured_sites(const profile::Profile& profile, std::string_view name) {
    const auto metric = metric_named(profile, name);
    std::vector<SiteCost> sites;
    absl::flat_hash_map<std::pair<profile::FrameId, profile::FrameId>, uint32_t> known;
    std::vector<uint32_t> site_of;
    site_of.reserve(profile.arcs.size());
    for (const profile::Arc& arc : profile.arcs) {
        const bool is_as_last = !sites.empty() && sites.back().caller_frame == arc.caller &&
                                sites.back().callee_frame == arc.callee;
        const uint32_t site =
            is_as_last ? sites.size() - 1
                       : known.try_emplace({arc.caller, arc.callee}, sites.size()).first->second;
        if (site == sites.size()) {
            sites.push_back({arc.caller,
                             arc.callee,
                             {profile.lines_of(arc.caller).front().function,
                              profile.lines_of(arc.callee).back().function}});
        }
        site_of.push_back(site);
        if (arc.metric == metric) add(sites[site].arc.value, arc.value);
    }
    const Buckets rows(sites.size(), site_of.size(), [&](uint32_t i) { return site_of[i]; });
    base::Table<profile::MetricId, int64_t> calls(profile.metrics.size());
    for (uint32_t site = 0; site < sites.size(); ++site) {
        for (const uint32_t i : rows[site])
            add(calls[profile.arcs[i].metric], profile.arcs[i].calls);
        for (const uint32_t i : rows[site]) {
            int64_t& highest = sites[site].arc.calls;
            highest = std::max(highest, std::exchange(calls[profile.arcs[i].metric], 0));
        }
    }
    return sites;
}

std::vector<ArcCost> arcs_of_sites(std::span<const SiteCost> sites) {
    std::vector<ArcCost> arcs;
    arcs.reserve(sites.size());
    for (const SiteCost& site : sites) arcs.push_back(site.arc);
    return arcs;
}

// The shares are rounded so that they add up to the callee's cost exactly.
void share_by_calls(std::span<SiteCost> sites, const CostByFunction& own) {
    const std::vector<ArcCost> arcs = arcs_of_sites(sites);
    const Components components = find_components(own.size(), arcs);
    std::vector<int64_t> totals(components.sizes.size());
    for (const FunctionId id : own.ids()) add(totals[components.of[id]], own[id]);
    const Buckets entries(totals.size(), arcs.size(),
                          [&](uint32_t i) { return components.of[arcs[i].callee]; });
    for (uint32_t component = 0; component < totals.size(); ++component) {
        long double all_calls = 0;
        for (const uint32_t i : entries[component]) {
            sites[i].arc.value = 0;
            if (!components.is_inside(arcs[i])) all_calls += arcs[i].calls;
        }
        long double calls = 0;
        int64_t given = 0;
        for (const uint32_t i : entries[component]) {
            if (components.is_inside(arcs[i]) || arcs[i].calls == 0) continue;
            calls += arcs[i].calls;
            const int64_t due = std::llround(totals[component] * (calls / all_calls));
            sites[i].arc.value = difference(due, std::exchange(given, due));
            add(totals[components.of[arcs[i].caller]], sites[i].arc.value);
        }
    }
}

}  // namespace

bool is_shared_by_calls(const profile::Profile& profile, std::string_view metric) {
    if (profile.import.shares_by_calls) return true;
    const auto id = metric_named(profile, metric);
    return std::ranges::none_of(
        profile.arcs, [&](const profile::Arc& arc) { return arc.metric == id && arc.value != 0; });
}

std::vector<SiteCost> site_costs(const profile::Profile& profile, std::string_view metric) {
    std::vector<SiteCost> sites = measured_sites(profile, metric);
    if (!sites.empty() && is_shared_by_calls(profile, metric)) {
        share_by_calls(sites, own_costs_of_all(profile, metric));
    }
    return sites;
}

std::vector<ArcCost> arc_costs(const profile::Profile& profile, std::string_view metric) {
    std::vector<ArcCost> arcs;
    absl::flat_hash_map<std::pair<FunctionId, FunctionId>, size_t> rows;
    for (const SiteCost& site : site_costs(profile, metric)) {
        const auto [row, is_new] =
            rows.try_emplace({site.arc.caller, site.arc.callee}, arcs.size());
        if (is_new) arcs.push_back({site.arc.caller, site.arc.callee});
        add(arcs[row->second].calls, site.arc.calls);
        add(arcs[row->second].value, site.arc.value);
    }
    return arcs;
}

base::Table<FunctionId, uint32_t> find_cycles(size_t functions, std::span<const ArcCost> arcs) {
    const Components components = find_components(functions, arcs);
    std::vector<uint32_t> numbers(components.sizes.size());
    uint32_t count = 0;
    base::Table<FunctionId, uint32_t> cycles(functions);
    for (const FunctionId id : cycles.ids()) {
        if (!components.is_in_cycle(id)) continue;
        uint32_t& number = numbers[components.of[id]];
        if (number == 0) number = ++count;
        cycles[id] = number;
    }
    return cycles;
}

// Outside cycles a total is the function's own cost and its calls'. Inside one, that would count a
// cost at each turn, so measured totals come from the calls into the function. They are exact where
// the source gives no cost to calls that enter a running function again, and never exceed the
// cycle's.
CostByFunction totals_from_arcs(const profile::Profile& profile, std::string_view metric,
                                const CostByFunction& own) {
    const std::vector<ArcCost> arcs = arcs_of_sites(site_costs(profile, metric));
    const Components components = find_components(own.size(), arcs);
    CostByFunction totals = own;
    CostByFunction calls_in(own.size());
    CostByFunction calls_around(own.size());  // To other members of its cycle.
    std::vector<int64_t> entered(components.sizes.size());
    for (const ArcCost& arc : arcs) {
        if (arc.caller == arc.callee) continue;
        add(calls_in[arc.callee], arc.value);
        add((components.is_inside(arc) ? calls_around : totals)[arc.caller], arc.value);
        if (!components.is_inside(arc)) add(entered[components.of[arc.callee]], arc.value);
    }
    if (is_shared_by_calls(profile, metric)) return totals;

    std::vector<int64_t> wholes(components.sizes.size());
    for (const FunctionId id : own.ids()) add(wholes[components.of[id]], totals[id]);
    for (const FunctionId id : own.ids()) {
        if (!components.is_in_cycle(id)) continue;
        const int64_t whole = wholes[components.of[id]];
        // What no call into the cycle explains began in one of its members.
        int64_t at_most = difference(whole, entered[components.of[id]]);
        add(at_most, calls_in[id]);
        add(calls_around[id], totals[id]);
        const int64_t total = std::max(calls_in[id], std::min(calls_around[id], at_most));
        totals[id] = std::max(totals[id], std::min(total, whole));
    }
    return totals;
}

}  // namespace sonde::analysis
