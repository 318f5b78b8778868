#pragma once

#include <cstdint>
#include <vector>

#include "analysis/selection.h"

namespace sonde::analysis {

struct ProcessCost {
    profile::ProcessId process{};
    int64_t value = 0;
};

// Every selected process image, by cost descending. Under `peak` and `mapped`, each has its own.
std::vector<ProcessCost> process_costs(const Selection& selection, const Costs& costs);

}  // namespace sonde::analysis
