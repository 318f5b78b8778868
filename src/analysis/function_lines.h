#pragma once

#include <vector>

#include "analysis/call_graph.h"
#include "analysis/line_listing.h"

namespace sonde::analysis {

// One function's own source lines that have a cost, by total descending. What a line calls or
// inlines is in its total. `CodeCost::own` is not set.
std::vector<LineCost> function_lines(const Selection& selection, const CallGraph& graph,
                                     profile::FunctionId function);

}  // namespace sonde::analysis
