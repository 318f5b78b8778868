#include "analysis/processes.h"

#include <algorithm>

#include "analysis/arithmetic.h"

namespace sonde::analysis {

std::vector<ProcessCost> process_costs(const Selection& selection, const Costs& costs) {
    const profile::Profile& profile = selection.profile();
    base::Table<profile::ProcessId, int64_t> values(profile.processes.size());
    for (const Charge& charge : costs.charges) {
        add(values[profile.threads[charge.thread].process], charge.value);
    }
    const bool is_mapped = costs.measure.name == "mapped";
    const profile::Pool pool = is_mapped ? profile::Pool::pages : profile::Pool::heap;
    const bool own_peaks =
        (is_mapped || costs.measure.name == "peak") && selection.peak_process(pool);
    std::vector<ProcessCost> rows;
    for (const profile::ProcessId id : profile.processes.ids()) {
        if (!selection.tasks().processes[id]) continue;
        rows.push_back({id, own_peaks ? selection.peak_of(id, pool).bytes : values[id]});
    }
    std::ranges::stable_sort(rows, std::greater(), &ProcessCost::value);
    return rows;
}

}  // namespace sonde::analysis
