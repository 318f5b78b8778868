// The calls of a source that knows callers but not whole stacks.
//
// Where the source measured a metric for each call, an arc has that cost. Otherwise a callee's cost
// is shared among its callers by call count, as gprof does it: a cycle's outside callers share the
// cycle's whole cost, and arcs inside it have counts and no cost.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace sonde::analysis {

struct ArcCost {
    profile::FunctionId caller{};
    profile::FunctionId callee{};
    int64_t calls = 0;
    int64_t value = 0;  // The callee's inclusive cost in these calls. Recursion can repeat a cost.
};

// An arc from one place in the caller.
struct SiteCost {
    profile::FrameId caller_frame{};
    profile::FrameId callee_frame{};
    ArcCost arc;
};

// One row for each pair of functions, with call counts whatever the metric.
std::vector<ArcCost> arc_costs(const profile::Profile& profile, std::string_view metric);
// One row for each pair of frames. Every metric has the same rows in the same order.
std::vector<SiteCost> site_costs(const profile::Profile& profile, std::string_view metric);

// Whether the arcs' costs under this metric are shared out by call count, and not measured.
bool is_shared_by_calls(const profile::Profile& profile, std::string_view metric);

// Functions that call each other both ways have the same number, from 1. The rest have 0, also
// those that call only themselves.
base::Table<profile::FunctionId, uint32_t> find_cycles(size_t functions,
                                                       std::span<const ArcCost> arcs);

// Each function's cost with its callees', from its own. Recursion counts once. Where costs are
// shared by calls, a member of a cycle has only its own cost and that of its calls out of the
// cycle.
base::Table<profile::FunctionId, int64_t> totals_from_arcs(
    const profile::Profile& profile, std::string_view metric,
    const base::Table<profile::FunctionId, int64_t>& own);

}  // namespace sonde::analysis
