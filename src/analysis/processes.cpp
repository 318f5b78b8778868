#include "analysis/processes.h"

#include <algorithm>

#include "analysis/arithmetic.h"

namespace sonde::analysis {
namespace {

std::optional<profile::Pool> pool_of_peak(const Selection& selection, const Measure& measure) {
    if (measure.name != "peak" && measure.name != "mapped") return std::nullopt;
    const profile::Pool pool = measure.name == "peak" ? profile::Pool::heap : profile::Pool::pages;
    return selection.peak_process(pool) ? std::optional(pool) : std::nullopt;
}

// In one pass, since a build can have thousands of processes.
std::vector<Charge> charges_at_own_peaks(const Selection& selection, profile::Pool pool) {
    const profile::Profile& profile = selection.profile();
    base::Table<profile::SiteId, int64_t> live(profile.heap_sites.size());
    for_each_step(profile, [&](const Step& step) {
        if (step.pool != pool || step.number > selection.peak_of(step.process, pool).steps) return;
        for (const profile::HeapRow& row : step.rows) add(live[row.site], growth_of(row));
    });
    std::vector<Charge> charges;
    for (const profile::SiteId id : live.ids()) {
        if (live[id] == 0 || !selection.keeps(id, pool)) continue;
        charges.push_back({profile.heap_sites[id].stack, profile.heap_sites[id].thread, live[id]});
    }
    return charges;
}

base::Table<profile::ThreadId, int64_t> sum_by_thread(const Selection& selection,
                                                      const Costs& costs) {
    const profile::Profile& profile = selection.profile();
    const auto pool =
        profile.processes.size() > 1 ? pool_of_peak(selection, costs.measure) : std::nullopt;
    const auto peaks = pool ? charges_at_own_peaks(selection, *pool) : std::vector<Charge>();
    base::Table<profile::ThreadId, int64_t> values(profile.threads.size());
    for (const Charge& charge : pool ? peaks : costs.charges)
        add(values[charge.thread], charge.value);
    return values;
}

}  // namespace

Costs costs_of_every_process(const Selection& selection, const Costs& costs) {
    const auto pool = pool_of_peak(selection, costs.measure);
    return pool ? Costs{costs.measure, charges_at_own_peaks(selection, *pool)} : costs;
}

std::vector<ThreadCost> thread_costs(const Selection& selection, const Costs& costs) {
    const auto values = sum_by_thread(selection, costs);
    std::vector<ThreadCost> rows;
    for (const profile::ThreadId id : values.ids()) {
        if (selection.tasks().threads[id]) rows.push_back({id, values[id]});
    }
    std::ranges::stable_sort(rows, std::greater(), &ThreadCost::value);
    return rows;
}

std::vector<ProcessCost> process_costs(const Selection& selection, const Costs& costs) {
    const profile::Profile& profile = selection.profile();
    const auto by_thread = sum_by_thread(selection, costs);
    base::Table<profile::ProcessId, int64_t> values(profile.processes.size());
    for (const profile::ThreadId id : by_thread.ids()) {
        add(values[profile.threads[id].process], by_thread[id]);
    }
    std::vector<ProcessCost> rows;
    for (const profile::ProcessId id : profile.processes.ids()) {
        if (selection.tasks().processes[id]) rows.push_back({id, values[id]});
    }
    std::ranges::stable_sort(rows, std::greater(), &ProcessCost::value);
    return rows;
}

}  // namespace sonde::analysis
