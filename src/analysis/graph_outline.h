// The part of a call graph that fits in a picture.
//
// The functions with the highest totals make a poor choice, since they are mostly long chains that
// hand all their cost on. Those that tell something spend cost, split it among callees, or gather
// it from callers. Arcs then pass over the others, so that what is left stays connected.
#pragma once

#include <vector>

#include "analysis/call_graph.h"

namespace sonde::analysis {

struct OutlineOptions {
    double threshold = 0;  // These two are fractions of the focused total.
    double arc_threshold = 0;
    size_t most_functions = SIZE_MAX;
    // Leave out light arcs, and indirect ones that add little, where there would be many.
    bool thins_arcs = false;
};

struct GraphOutline {
    std::vector<profile::FunctionId> functions;  // In the order of the graph's nodes.
    // By value descending. Without stacks, their `indirect` parts are estimates.
    std::vector<CallArc> arcs;
    // What is in focus but left out.
    size_t light_functions = 0;
    size_t other_functions = 0;
    size_t dropped_arcs = 0;  // Between the functions that are kept.
};

GraphOutline outline(const profile::Profile& profile, const CallGraph& graph,
                     const OutlineOptions& options);

}  // namespace sonde::analysis
