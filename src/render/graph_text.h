// What the call graph's views and pictures word in the same way.
#pragma once

#include <string>

#include "analysis/call_graph.h"
#include "render/views.h"

namespace sonde::render {

// The graph of the options' metric, root, leaf and depth.
analysis::CallGraph graph_for(const analysis::Selection& selection, const ViewOptions& options);

// A sentence on how the callers' costs were come by, unless they were measured.
std::string describe_sharing(const profile::Profile& profile, const analysis::CallGraph& graph);
// A sentence on the root, the leaf and the depth, if there is one.
std::string describe_focus(const analysis::CallGraph& graph, const ViewOptions& options);

// "12", or "12+3" with 3 recursive calls. Empty for none.
std::string format_calls(int64_t calls, int64_t recursive_calls = 0);
// "parse.c:10", and then " etc." if other lines make the call too. Empty if no line is known.
std::string describe_site(const profile::Profile& profile, const analysis::CallArc& arc);

// JSON keys, without braces.
std::string node_keys(const profile::Profile& profile, const analysis::CallGraph& graph,
                      const analysis::GraphNode& node);
std::string arc_keys(const profile::Profile& profile, const analysis::CallGraph& graph,
                     const analysis::CallArc& arc);
// "stacks", "arcs", "call-counts" or "estimated-stacks", with its quotes.
std::string cost_source_json(const profile::Profile& profile, const analysis::CallGraph& graph);

}  // namespace sonde::render
