#pragma once

#include <cstdint>
#include <vector>

#include "analysis/selection.h"

namespace sonde::analysis {

struct ProcessCost {
    profile::ProcessId process{};
    int64_t value = 0;
};

struct ThreadCost {
    profile::ThreadId thread{};
    int64_t value = 0;
};

// The same as `costs`, except that under `peak` and `mapped` each process has its own.
Costs costs_of_every_process(const Selection& selection, const Costs& costs);

// Every selected thread or process image, by those costs descending.
std::vector<ThreadCost> thread_costs(const Selection& selection, const Costs& costs);
std::vector<ProcessCost> process_costs(const Selection& selection, const Costs& costs);

}  // namespace sonde::analysis
