#pragma once

#include <cstdint>
#include <vector>

#include "analysis/selection.h"

namespace sonde::analysis {

struct FunctionCost {
    profile::FunctionId function{};
    int64_t self = 0;
    int64_t total = 0;  // With its callees. Recursion counts once.
};

// Every function on a charged stack, inlined ones too, by self and then total cost descending.
// Where the source has only arcs, totals come from them.
std::vector<FunctionCost> function_costs(const profile::Profile& profile, const Costs& costs);

// Moves the cost of `Costs::details` to their functions, in sums that come from the stacks alone.
void apply_details(const profile::Profile& profile, const Costs& costs,
                   std::vector<FunctionCost>& functions);

}  // namespace sonde::analysis
