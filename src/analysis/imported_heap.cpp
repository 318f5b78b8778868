#include "analysis/imported_heap.h"

#include <algorithm>

#include "analysis/arithmetic.h"
#include "base/error.h"

namespace sonde::analysis {

void require_heap(const profile::Profile& profile, std::string_view view) {
    if (profile.import.format.empty() ||
        std::ranges::any_of(profile.processes, &profile::Process::heap_seen)) {
        return;
    }
    base::fail(
        "{} needs the heap over time, which this {} file does not have. Files of Heaptrack "
        "and of `sonde record --heap` have it.",
        view, profile.import.format);
}

profile::Clock clock_of(const profile::Profile& profile, const Timeline& timeline) {
    return timeline.options.unit == TimeUnit::bytes ? profile::Clock::bytes : profile.import.clock;
}

std::vector<bool> find_detailed_steps(const profile::Profile& profile) {
    std::vector<bool> is_detailed(profile.heap_steps.size() + 1, true);
    if (!profile.import.has_only_snapshots) return is_detailed;
    base::Table<profile::ProcessId, int64_t> unplaced(profile.processes.size());
    for_each_step(profile, [&](const Step& step) {
        for (const profile::HeapRow& row : step.rows) {
            if (profile.heap_sites[row.site].stack != profile::StackId::empty) continue;
            add(unplaced[step.process], growth_of(row));
        }
        is_detailed[step.number] = unplaced[step.process] == 0;
    });
    return is_detailed;
}

}  // namespace sonde::analysis
