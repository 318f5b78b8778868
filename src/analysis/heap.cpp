#include "analysis/heap.h"

#include "analysis/arithmetic.h"
#include "analysis/imported_heap.h"

namespace sonde::analysis {

HeapTotals sum_heap(const profile::Profile& profile, const Window& window) {
    HeapTotals totals;
    totals.sites.resize(profile.heap_sites.size());
    totals.peaks.resize(profile.processes.size());
    base::Table<profile::ProcessId, ByPool<HeapPeak>> current(profile.processes.size());
    // Massif's peak is often the second of two equal snapshots, and the one that has the stacks.
    const std::vector<bool> is_detailed = find_detailed_steps(profile);
    const auto says_more = [&](const HeapPeak& now, const HeapPeak& peak) {
        return profile.import.has_only_snapshots && now.bytes == peak.bytes &&
               std::pair(is_detailed[now.steps], now.extra) >
                   std::pair(is_detailed[peak.steps], peak.extra);
    };
    for_each_step(profile, [&](const Step& step) {
        if (step.time > window.to) return;
        const bool is_inside = window.has(step.time);
        HeapPeak now = current[step.process][step.pool];
        for (const profile::HeapRow& row : step.rows) {
            SiteTotals& site = totals.sites[row.site];
            if (is_inside && !step.is_opening) {
                site.allocations += row.allocations;
                site.temporaries += row.temporaries;
                add(site.allocated, static_cast<int64_t>(row.allocated));
            }
            add(site.live, growth_of(row));
            add(now.bytes, growth_of(row));
            now.extra += int64_t{row.extra_allocated} - row.extra_freed;
        }
        now.time = is_inside ? step.time : window.from;
        now.steps = step.number;
        current[step.process][step.pool] = now;
        // The heap as the window opens is the first candidate.
        HeapPeak& peak = totals.peaks[step.process][step.pool];
        if (!is_inside || now.bytes > peak.bytes || says_more(now, peak)) peak = now;
    });
    for (const profile::ProcessId id : profile.processes.ids()) {
        // A pool's processes were not at their peaks together, and none had the highest.
        const bool is_pool = profile.processes[id].pooled != 0;
        if (is_pool || end_of(profile, id) < window.from) totals.peaks[id] = {};
    }
    return totals;
}

base::Table<profile::SiteId, int64_t> live_bytes(const profile::Profile& profile,
                                                 profile::ProcessId process, profile::Pool pool,
                                                 size_t steps) {
    base::Table<profile::SiteId, int64_t> live(profile.heap_sites.size());
    for_each_step(profile, [&](const Step& step) {
        if (step.number > steps || step.process != process || step.pool != pool) return;
        for (const profile::HeapRow& row : step.rows) add(live[row.site], growth_of(row));
    });
    return live;
}

}  // namespace sonde::analysis
