// The strongly connected components of a call graph.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/arc_costs.h"

namespace sonde::analysis {

// A cycle is one component, and so is each function outside any. Callees have lower numbers.
struct Components {
    base::Table<profile::FunctionId, uint32_t> of;
    std::vector<uint32_t> sizes;

    bool is_inside(const ArcCost& arc) const { return of[arc.caller] == of[arc.callee]; }
    bool is_in_cycle(profile::FunctionId function) const { return sizes[of[function]] > 1; }
};

Components find_components(size_t functions, std::span<const ArcCost> arcs);

}  // namespace sonde::analysis
