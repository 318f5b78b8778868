#include "analysis/heap.h"

#include <span>

#include "analysis/arithmetic.h"

namespace sonde::analysis {
namespace {

int64_t growth(const profile::HeapRow& row) {
    return static_cast<int64_t>(row.allocated - row.freed);
}

}  // namespace

HeapTotals sum_heap(const profile::Profile& profile) {
    HeapTotals totals;
    totals.sites.resize(profile.heap_sites.size());
    totals.peaks.resize(profile.processes.size());
    base::Table<profile::ProcessId, HeapPeak> current(profile.processes.size());
    std::span rows(profile.heap_rows);
    size_t steps = 0;
    for (const profile::HeapStep& step : profile.heap_steps) {
        HeapPeak now = current[step.process];
        for (const profile::HeapRow& row : rows.first(step.row_count)) {
            SiteTotals& site = totals.sites[row.site];
            site.allocations += row.allocations;
            site.temporaries += row.temporaries;
            add(site.allocated, static_cast<int64_t>(row.allocated));
            add(site.live, growth(row));
            add(now.bytes, growth(row));
            now.extra += int64_t{row.extra_allocated} - row.extra_freed;
        }
        rows = rows.subspan(step.row_count);
        now.time = step.time;
        now.steps = ++steps;
        current[step.process] = now;
        if (now.bytes > totals.peaks[step.process].bytes) totals.peaks[step.process] = now;
    }
    return totals;
}

base::Table<profile::SiteId, int64_t> live_bytes(const profile::Profile& profile,
                                                 profile::ProcessId process, size_t steps) {
    base::Table<profile::SiteId, int64_t> live(profile.heap_sites.size());
    std::span rows(profile.heap_rows);
    for (const profile::HeapStep& step : std::span(profile.heap_steps).first(steps)) {
        if (step.process == process) {
            for (const profile::HeapRow& row : rows.first(step.row_count)) {
                add(live[row.site], growth(row));
            }
        }
        rows = rows.subspan(step.row_count);
    }
    return live;
}

}  // namespace sonde::analysis
