#include "render/graph_text.h"

#include <fmt/core.h>

#include "base/text.h"
#include "render/json_parts.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::render {
namespace {

std::string calls_json(const analysis::CallGraph& graph, int64_t calls) {
    return graph.has_calls ? std::to_string(calls) : "null";
}

}  // namespace

analysis::CallGraph graph_for(const analysis::Selection& selection, const ViewOptions& options) {
    return analysis::call_graph(selection, options.metric,
                                {options.graph.root, options.graph.leaf, options.depth});
}

std::string describe_sharing(const profile::Profile& profile, const analysis::CallGraph& graph) {
    if (!graph.has_stacks && graph.arcs.empty()) {
        return "The source does not say who calls whom, so each total is only a self cost.";
    }
    if (graph.shares_by_calls) {
        return "Totals are estimates: the source shares a function's cost among its callers by "
               "call count.";
    }
    return profile.import.callers == profile::Callers::estimated
               ? "Totals are estimates: the source has no stacks, so they were made from its arcs."
               : "";
}

std::string describe_focus(const analysis::CallGraph& graph, const ViewOptions& options) {
    const std::string& root = options.graph.root;
    const std::string& leaf = options.graph.leaf;
    const bool has_depth = options.depth && *options.depth != SIZE_MAX;
    const std::string depth =
        has_depth ? format_plural(static_cast<int64_t>(*options.depth), "call") : "";
    if (root.empty() && leaf.empty()) {
        return has_depth ? fmt::format("Only what is within {} of the start.", depth) : "";
    }
    const std::string what = leaf.empty()   ? root + " and what it calls"
                             : root.empty() ? leaf + " and what calls it"
                                            : fmt::format("the calls from {} to {}", root, leaf);
    const std::string cost =
        graph.has_stacks
            ? fmt::format(": {} ({}).", format_value(graph.focused_total, graph.measure),
                          format_share(graph.focused_total, graph.measure.total))
            : ". Their costs are those in the whole program.";
    return fmt::format("Only {}{}{}", what, has_depth ? ", within " + depth : "", cost);
}

std::string format_calls(int64_t calls, int64_t recursive_calls) {
    if (recursive_calls == 0) return calls == 0 ? "" : base::format_count(calls);
    return base::format_count(calls) + '+' + base::format_count(recursive_calls);
}

std::string describe_site(const profile::Profile& profile, const analysis::CallArc& arc) {
    if (arc.site.line == 0) return "";
    return place_of(profile, arc.site) + (arc.has_other_sites ? " etc." : "");
}

std::string node_keys(const profile::Profile& profile, const analysis::CallGraph& graph,
                      const analysis::GraphNode& node) {
    return fmt::format(
        R"({}, "calls": {}, "self_calls": {}, "cycle": {})",
        function_keys(profile, {node.function, node.self, node.total}, graph.measure),
        calls_json(graph, node.calls), calls_json(graph, node.self_calls),
        node.cycle == 0 ? "null" : std::to_string(node.cycle));
}

std::string arc_keys(const profile::Profile& profile, const analysis::CallGraph& graph,
                     const analysis::CallArc& arc) {
    return fmt::format(
        R"("total": {}, "self": {}, "calls": {}, "inlined": {}, "call_file": {}, "call_line": {})",
        format_exact(arc.value, graph.measure.decimals),
        graph.has_stacks ? format_exact(arc.self, graph.measure.decimals) : "null",
        calls_json(graph, arc.calls), arc.is_inlined, json_string(profile.files[arc.site.file]),
        arc.site.line);
}

std::string cost_source_json(const profile::Profile& profile, const analysis::CallGraph& graph) {
    const profile::Import& import = profile.import;
    return json_string(graph.shares_by_calls                           ? "call-counts"
                       : import.callers == profile::Callers::estimated ? "estimated-stacks"
                       : import.callers == profile::Callers::arcs      ? "arcs"
                                                                       : "stacks");
}

}  // namespace sonde::render
