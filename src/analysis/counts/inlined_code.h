// A counted recording's stacks have no inlined functions. Its instructions do.
#pragma once

#include <span>

#include "analysis/functions.h"
#include "analysis/line_listing.h"
#include "analysis/patterns.h"

namespace sonde::analysis {

// The copies of each function that were inlined, by self and then total cost descending. Their cost
// is also in the self cost of the functions that hold them. Empty unless the metric is counted by
// instruction.
std::vector<FunctionCost> inlined_costs(const profile::Profile& profile, const Costs& costs);

// A frame's lines as its host's listing has them, innermost first: the user's inlined code is among
// them, and inlined library code is the line that uses it.
std::span<const profile::SourceLine> hosts_lines(const profile::Profile& profile,
                                                 profile::FrameId frame);

// Those lines of some out-of-line functions, in order of function, file and line.
std::vector<LineCost> lines_by_host(const profile::Profile& profile, const CodeTree& tree,
                                    const FunctionSet& hosts);
std::vector<LineCost> lines_by_host(const profile::Profile& profile, const Costs& costs,
                                    profile::FunctionId host);

}  // namespace sonde::analysis
