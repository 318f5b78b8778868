#include "render/graph_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/listing_parts.h"
#include "analysis/own_code.h"
#include "render/graph_text.h"
#include "render/heading.h"
#include "render/json_parts.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::render {
namespace {

using analysis::CallArc;
using analysis::CallGraph;
using analysis::GraphCycle;
using analysis::GraphNode;

struct GraphEntries {
    std::vector<const GraphNode*> nodes;
    size_t light = 0;
    size_t beyond_limit = 0;
};

GraphEntries choose_entries(const profile::Profile& profile, const CallGraph& graph,
                            const ViewOptions& options, double threshold, bool shows_startup) {
    const analysis::PickedCode picked(profile, options.function);
    GraphEntries entries;
    for (const GraphNode& node : graph.nodes) {
        if (!node.is_in_focus) continue;
        if (picked.is_everything()) {
            if (node.is_startup && node.self == 0 && !node.is_named && !shows_startup) continue;
        } else if (!picked.names(node.function)) {
            continue;
        }
        if (!graph.reaches(node.total, threshold)) {
            ++entries.light;
        } else if (entries.nodes.size() >= options.limit.value_or(SIZE_MAX)) {
            ++entries.beyond_limit;
        } else {
            entries.nodes.push_back(&node);
        }
    }
    return entries;
}

// Each entry is a function's row between those of its callers and callees.
class GraphTable {
public:
    GraphTable(const profile::Profile& profile, const CallGraph& graph, const GraphEntries& entries,
               double arc_threshold, size_t most_arcs)
        : profile_(profile),
          graph_(graph),
          own_(analysis::own_functions(profile)),
          indexes_(profile.functions.size()),
          arc_threshold_(arc_threshold),
          most_arcs_(most_arcs) {
        size_t count = 0;
        for (const GraphNode* node : entries.nodes) indexes_[node->function] = ++count;
    }

    void add_function(const GraphNode& node) {
        start_entry();
        add_arcs(node, /*are_callers=*/true);
        Row row = cost_cells(node.total, node.self, format_calls(node.calls, node.self_calls),
                             Style::heading);
        row.front() = {fmt::format("[{}]", indexes_[node.function]), Style::heading};
        row.push_back({label(node), Style::heading});
        row.push_back({place_of(profile_, node.function), place_style(node.function)});
        rows_.push_back(std::move(row));
        add_arcs(node, /*are_callers=*/false);
    }

    void add_cycle(uint32_t number) {
        const GraphCycle& cycle = graph_.cycles[number - 1];
        start_entry();
        Row row = cost_cells(cycle.total, cycle.self, format_calls(cycle.calls, cycle.inner_calls),
                             Style::heading);
        row.push_back({fmt::format("<cycle {} as a whole>", number), Style::heading});
        rows_.push_back(std::move(row));
        const size_t count = std::min(cycle.members.size(), most_arcs_);
        for (const profile::FunctionId member : std::span(cycle.members).first(count)) {
            const GraphNode& node = graph_.node(member);
            row = cost_cells(node.total, node.self, format_calls(node.calls, node.self_calls));
            row.push_back({"    has     " + reference(node), name_style(member)});
            row.push_back({place_of(profile_, member), place_style(member)});
            rows_.push_back(std::move(row));
        }
        add_rest("has", cycle.members.size() - count);
    }

    void write(Page& page) && {
        const std::vector<Column> layout = {{"index", Column::number},
                                            {"total", Column::number},
                                            {"", Column::number},
                                            {"self", Column::number},
                                            {"calls", Column::number},
                                            {"function", Column::indented},
                                            {"defined or called at", Column::precious}};
        page.table(layout, std::move(rows_));
    }

private:
    void start_entry() {
        if (!rows_.empty()) rows_.emplace_back();
    }

    Style name_style(profile::FunctionId id) const {
        return own_[id] ? Style::plain : Style::faint;
    }
    Style place_style(profile::FunctionId id) const {
        return own_[id] ? Style::place : Style::faint;
    }

    std::string label(const GraphNode& node) const {
        const std::string name = short_name(profile_.functions[node.function]);
        return node.cycle == 0 ? name : fmt::format("{} <cycle {}>", name, node.cycle);
    }

    std::string reference(const GraphNode& node) const {
        const size_t index = indexes_[node.function];
        return index == 0 ? label(node) : fmt::format("{} [{}]", label(node), index);
    }

    Row cost_cells(int64_t total, int64_t self, const std::string& calls,
                   Style style = Style::plain) const {
        const analysis::Measure& measure = graph_.measure;
        return {{},
                {total == 0 ? "" : format_share(total, measure.total), style},
                {total == 0 ? "" : format_value(total, measure), style},
                {self == 0 ? "" : format_value(self, measure), style},
                {calls, style}};
    }

    void add_rest(std::string_view verb, size_t count) {
        if (count == 0) return;
        Row row = cost_cells(0, 0, "");
        row.push_back({fmt::format("    {:7} {} more", verb, count), Style::faint});
        rows_.push_back(std::move(row));
    }

    void add_arc(const CallArc& arc, bool is_caller) {
        const GraphNode& other = graph_.node(is_caller ? arc.caller : arc.callee);
        std::string calls = format_calls(arc.calls);
        if (arc.calls != 0 && !graph_.is_recursive(arc)) {
            // The calls among which the cost is shared.
            const GraphNode& callee = graph_.node(arc.callee);
            const bool is_whole_cycle = graph_.shares_by_calls && callee.cycle != 0;
            calls += '/' + format_calls(is_whole_cycle ? graph_.cycles[callee.cycle - 1].calls
                                                       : callee.calls);
        }
        Row row = cost_cells(arc.value, arc.self, calls);
        const std::string_view verb = is_caller ? (arc.is_inlined ? "inside" : "from")
                                                : (arc.is_inlined ? "inlines" : "calls");
        row.push_back({fmt::format("    {:7} {}", verb,
                                   arc.caller == arc.callee ? "itself" : reference(other)),
                       name_style(other.function)});
        row.push_back({describe_site(profile_, arc), place_style(arc.caller)});
        rows_.push_back(std::move(row));
    }

    // The costliest stand next to the function.
    void add_arcs(const GraphNode& node, bool are_callers) {
        std::vector<const CallArc*> shown;
        size_t rest = 0;
        for (const uint32_t index : are_callers ? node.callers : node.callees) {
            const CallArc& arc = graph_.arcs[index];
            if (are_callers && arc.caller == arc.callee) continue;
            const bool has_only_calls = arc.value == 0 && graph_.is_recursive(arc);
            if (shown.size() < most_arcs_ &&
                (has_only_calls || graph_.reaches(arc.value, arc_threshold_))) {
                shown.push_back(&arc);
            } else {
                ++rest;
            }
        }
        if (are_callers) {
            add_rest("from", rest);
            std::ranges::reverse(shown);
        }
        for (const CallArc* arc : shown) add_arc(*arc, are_callers);
        if (!are_callers) add_rest("calls", rest);
    }

    const profile::Profile& profile_;
    const CallGraph& graph_;
    analysis::FunctionSet own_;
    base::Table<profile::FunctionId, size_t> indexes_;  // 0 for a function without an entry.
    double arc_threshold_;
    size_t most_arcs_;
    std::vector<Row> rows_;
};

void add_graph_notes(Page& page, const GraphEntries& entries, const ViewOptions& options,
                     double threshold) {
    page.gap();
    const auto note = [&](const std::string& text) { page.line({{"  " + text, Style::faint}}); };
    if (entries.beyond_limit > 0) {
        note(fmt::format("{} more: --limit all shows them.", entries.beyond_limit));
    }
    if (entries.light > 0) {
        note(fmt::format("{} more with a total under {:g}%: --threshold 0 shows all.",
                         entries.light, 100 * threshold));
    } else if (entries.nodes.empty() && !options.function.empty()) {
        note(options.function + " has none of this metric here.");
    }
}

}  // namespace

std::string graph_view(const analysis::Selection& selection, const ViewOptions& options) {
    constexpr size_t usual_arcs = 10;
    const profile::Profile& profile = selection.profile();
    const CallGraph graph = graph_for(selection, options);
    const double threshold =
        options.threshold.value_or(options.function.empty() ? usual_threshold(graph) : 0);
    const bool shows_all = options.threshold == 0.0;
    const GraphEntries entries = choose_entries(profile, graph, options, threshold, shows_all);

    Page page = open_view(selection, graph.measure, options);
    page.paragraph({}, describe_sharing(profile, graph));
    page.paragraph({}, describe_focus(graph, options));
    page.gap();
    const bool lists_every_arc =
        shows_all || options.graph.edge_threshold || !options.function.empty();
    GraphTable table(profile, graph, entries, options.graph.edge_threshold.value_or(threshold / 5),
                     lists_every_arc ? SIZE_MAX : usual_arcs);
    std::vector<bool> has_entry(graph.cycles.size() + 1);
    for (const GraphNode* node : entries.nodes) {
        if (node->cycle != 0 && !has_entry[node->cycle] && options.function.empty()) {
            has_entry[node->cycle] = true;
            table.add_cycle(node->cycle);
        }
        table.add_function(*node);
    }
    std::move(table).write(page);
    if (entries.light + entries.beyond_limit > 0 || entries.nodes.empty()) {
        add_graph_notes(page, entries, options, threshold);
    }
    return page.text();
}

std::string graph_json(const analysis::Selection& selection, const ViewOptions& options) {
    const profile::Profile& profile = selection.profile();
    const CallGraph graph = graph_for(selection, options);
    const GraphEntries entries =
        choose_entries(profile, graph, options, options.threshold.value_or(0), true);

    std::vector<const GraphNode*> nodes;
    base::Table<profile::FunctionId, size_t> indexes(profile.functions.size(), SIZE_MAX);
    const auto list = [&](profile::FunctionId function) {
        if (indexes[function] != SIZE_MAX) return;
        indexes[function] = nodes.size();
        nodes.push_back(&graph.node(function));
    };
    for (const GraphNode* node : entries.nodes) list(node->function);
    // One function's entry is of no use without the other ends of its arcs.
    const size_t ends_needed = options.function.empty() ? 2 : 1;
    std::vector<const CallArc*> arcs;
    for (const CallArc& arc : graph.arcs) {
        const size_t ends = size_t{indexes[arc.caller] < entries.nodes.size()} +
                            size_t{indexes[arc.callee] < entries.nodes.size()};
        if (ends < ends_needed) continue;
        if (!graph.reaches(arc.value, options.graph.edge_threshold.value_or(0))) continue;
        list(arc.caller);
        list(arc.callee);
        arcs.push_back(&arc);
    }

    const auto node_json = [&](const GraphNode* node) {
        return '{' + node_keys(profile, graph, *node) + '}';
    };
    const auto arc_json = [&](const CallArc* arc) {
        return fmt::format(R"({{"caller": {}, "callee": {}, {}}})", indexes[arc->caller],
                           indexes[arc->callee], arc_keys(profile, graph, *arc));
    };
    const auto cycle_json = [&](const GraphCycle& cycle) {
        const auto count = [&](int64_t n) { return graph.has_calls ? std::to_string(n) : "null"; };
        return fmt::format(
            R"({{"cycle": {}, "size": {}, "self": {}, "total": {}, "calls": {}, "inner_calls": {}}})",
            graph.node(cycle.members.front()).cycle, cycle.members.size(),
            format_exact(cycle.self, graph.measure.decimals),
            format_exact(cycle.total, graph.measure.decimals), count(cycle.calls),
            count(cycle.inner_calls));
    };
    return json_key(
        "graph",
        fmt::format("{{\n    \"costs_from\": {}{}{}{}\n  }}", cost_source_json(profile, graph),
                    json_key("nodes", json_array(nodes, node_json, 2), 2),
                    json_key("arcs", json_array(arcs, arc_json, 2), 2),
                    json_key("cycles", json_array(graph.cycles, cycle_json, 2), 2)));
}

}  // namespace sonde::render
