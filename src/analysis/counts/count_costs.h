// What a counted recording adds to a metric's costs by stack.
#pragma once

#include <string_view>

#include "analysis/selection.h"

namespace sonde::analysis {

// Whether a metric is counted for each instruction. Calls and times belong to whole functions.
bool is_by_instruction(const profile::Profile& profile, std::string_view metric);

// Fills in `placement`, `instructions` and `details`. The charges must be there.
void add_count_costs(const Selection& selection, profile::MetricId metric, Costs& costs);

// The function of the label `[other contexts]`, if there is one.
std::optional<profile::FunctionId> find_other_contexts(const profile::Profile& profile);

// Calls `visit(run, first)` for each run, with the index of its first instruction.
template <class Visit>
void for_each_run(const profile::Profile& profile, Visit visit) {
    size_t first = 0;
    for (const profile::CodeRunId id : profile.code_runs.ids()) {
        visit(id, first);
        first += profile.code_runs[id].instruction_count;
    }
}

}  // namespace sonde::analysis
