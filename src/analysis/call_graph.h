// Who calls whom, and at what cost: from stacks where the source has them, and else from its arcs.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/call_paths.h"
#include "analysis/selection.h"

namespace sonde::analysis {

// Names are as `PickedCode` reads them. With stacks, all costs are then those of the stacks that
// pass through these functions. Arcs cannot tell that, so their costs stay the whole program's.
struct GraphFocus {
    std::string root;  // Only this function and what it calls.
    std::string leaf;  // Only this function and what calls it.
    // The most calls from the root and to the leaf or, with neither, from the program's start.
    std::optional<size_t> depth;
};

struct GraphNode {
    profile::FunctionId function{};
    int64_t self = 0;
    int64_t total = 0;        // Recursion counts once.
    int64_t calls = 0;        // From other functions.
    int64_t self_calls = 0;   // From itself.
    uint32_t cycle = 0;       // From 1, or 0 for none.
    bool is_entry = false;    // Stacks start here, or nothing outside its cycle calls it.
    bool is_startup = false;  // The C runtime's code that starts `main` or a thread.
    bool is_named = false;    // It is the focus's root or leaf.
    bool is_in_focus = true;
    // Into `CallGraph::arcs`, the costliest first. A call to itself is in both.
    std::vector<uint32_t> callers;
    std::vector<uint32_t> callees;
};

// Two or more functions, each of which leads to all the others.
struct GraphCycle {
    std::vector<profile::FunctionId> members;  // In the order of the nodes.
    int64_t self = 0;
    int64_t total = 0;
    int64_t calls = 0;  // From outside.
    int64_t inner_calls = 0;
};

struct CallGraph {
    static constexpr uint32_t absent = UINT32_MAX;

    Measure measure;
    int64_t focused_total = 0;  // The measure's total, unless there is a root or a leaf.
    bool has_stacks = false;
    bool has_calls = false;
    bool has_details = false;  // Some of the arcs come from `Costs::details`, and are in no path.
    bool shares_by_calls = false;    // As `is_shared_by_calls` says.
    std::vector<GraphNode> nodes;    // By total descending, and callers before their callees.
    std::vector<CallArc> arcs;       // By value descending.
    std::vector<GraphCycle> cycles;  // By total descending. Cycle 1 is the first.
    base::Table<profile::FunctionId, uint32_t> positions;  // Into `nodes`, or `absent`.
    std::vector<PathStep> paths;                           // The stacks in focus.

    const GraphNode& node(profile::FunctionId id) const { return nodes[positions[id]]; }
    GraphNode& node(profile::FunctionId id) { return nodes[positions[id]]; }

    // Whether it is a function's call to itself or to another of its cycle.
    bool is_recursive(const CallArc& arc) const {
        const uint32_t cycle = node(arc.caller).cycle;
        return arc.caller == arc.callee || (cycle != 0 && cycle == node(arc.callee).cycle);
    }
    // Whether a cost is at least that fraction of the focused total. Every part of nothing is.
    bool reaches(int64_t value, double fraction) const;
};

// Throws base::Error for an unknown metric or name, and for a focus that leaves nothing.
CallGraph call_graph(const Selection& selection, std::string_view metric,
                     const GraphFocus& focus = {});

// The threshold for functions that hides nothing of a small graph, and the noise of a large one.
double usual_threshold(const CallGraph& graph);

}  // namespace sonde::analysis
