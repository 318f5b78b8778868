#include "render/details_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/arithmetic.h"
#include "analysis/counts/call_figures.h"
#include "analysis/counts/inlined_code.h"
#include "analysis/function_lines.h"
#include "analysis/own_code.h"
#include "analysis/source_index.h"
#include "base/text.h"
#include "render/count_text.h"
#include "render/graph_text.h"
#include "render/heading.h"
#include "render/json_parts.h"
#include "render/listing_text.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::render {
namespace {

using analysis::CallArc;
using analysis::CallGraph;
using analysis::GraphNode;
using analysis::LineCost;

// Those that the name means, by total descending. No name means the one with the most self cost.
std::vector<const GraphNode*> nodes_named(const profile::Profile& profile, const CallGraph& graph,
                                          const std::string& name) {
    const analysis::PickedCode picked(profile, name);
    std::vector<const GraphNode*> nodes;
    if (name.empty() && !graph.nodes.empty()) {
        nodes.push_back(&*std::ranges::max_element(graph.nodes, {}, &GraphNode::self));
    }
    for (const GraphNode& node : graph.nodes) {
        if (picked.names(node.function)) nodes.push_back(&node);
    }
    return nodes;
}

// The lighter rows of a list are left out by the threshold and the limit.
struct DetailsCut {
    double threshold = 0;  // Of the function's total.
    size_t limit = SIZE_MAX;

    bool keeps(size_t position, int64_t value, const GraphNode& node) const {
        return position < limit &&
               (node.total == 0 || std::abs(analysis::share(value, node.total)) >= threshold);
    }
};

class DetailsPage {
public:
    DetailsPage(Page& page, const analysis::Selection& selection, const CallGraph& graph,
                DetailsCut cut)
        : page_(page),
          selection_(selection),
          profile_(selection.profile()),
          graph_(graph),
          cut_(cut),
          own_(analysis::own_functions(profile_)),
          sources_(profile_),
          notes_(profile_, sources_) {}

    void add_function(const GraphNode& node) {
        add_title(node);
        add_arcs(node, /*are_callers=*/true);
        if (!own_[node.function]) add_own_callers(node);
        add_arcs(node, /*are_callers=*/false);
        add_lines(node);
    }

    void add_others(std::span<const GraphNode* const> nodes) {
        std::vector<Row> rows;
        for (const GraphNode* node : nodes.first(std::min(nodes.size(), cut_.limit))) {
            const profile::Function& function = profile_.functions[node->function];
            rows.push_back({share_cell(node->total, graph_.measure),
                            {format_value(node->total, graph_.measure)},
                            {function.name},
                            place({node->function, function.file, function.line})});
        }
        const size_t rest = nodes.size() - rows.size();
        add_list("Others of that name",
                 {{"", Column::number}, {"", Column::number}, {}, {"", Column::precious}},
                 std::move(rows), rest);
    }

private:
    Cell name(profile::FunctionId id) const {
        return {short_name(profile_.functions[id]), own_[id] ? Style::own : Style::plain};
    }

    Cell place(const profile::SourceLine& line) const {
        return {place_of(profile_, line), own_[line.function] ? Style::place : Style::faint};
    }

    // A row starts with its share of the function's total.
    Row start_row(int64_t value, const GraphNode& node) const {
        if (value == 0) return {{}, {}};
        return {{format_share(value, node.total)}, {format_value(value, graph_.measure)}};
    }

    void add_list(const std::string& title, const std::vector<Column>& layout,
                  std::vector<Row> rows, size_t rest) {
        if (rows.empty() && rest == 0) return;
        page_.gap();
        page_.line({{title, Style::heading}});
        page_.table(layout, std::move(rows));
        if (rest == 0) return;
        page_.line({{fmt::format("  {} more: {} shows them.", rest,
                                 cut_.threshold > 0 ? "--limit all --threshold 0" : "--limit all"),
                     Style::faint}});
    }

    void add_call_rows(const GraphNode& node, std::vector<Row>& rows) const {
        const analysis::Measure& measure = graph_.measure;
        const auto add = [&](const char* label, const std::string& value, std::string meaning) {
            rows.push_back(
                {{label, Style::faint}, {}, {value}, {std::move(meaning), Style::faint}});
        };
        const int64_t calls = node.calls + node.self_calls;
        if (calls > 1 && measure.name != "calls" && node.total != 0) {
            const std::string self = format_per_call(node.self, calls, measure);
            add("per call", format_per_call(node.total, calls, measure),
                self.empty() || node.self == node.total ? ""
                                                        : "of which " + self + " in its own code");
        }
        const auto durations = analysis::call_durations(selection_);
        if (durations.empty() || durations[node.function].returns == 0) return;
        const analysis::CallDuration& each = durations[node.function];
        add("call time", base::format_duration(each.mean),
            fmt::format("on average, from {} to {}", base::format_duration(each.shortest),
                        base::format_duration(each.longest)));
    }

    void add_title(const GraphNode& node) {
        constexpr size_t most_name_lines = 3;
        const profile::Function& function = profile_.functions[node.function];
        const std::string title = short_name(function);
        const std::string_view module = base::file_name(profile_.modules[function.module].path);
        const Cell where = place({node.function, function.file, function.line});
        const bool adds_module = function.file != profile::FileId::unknown && !module.empty();
        page_.gap();
        page_.line({{title, Style::heading},
                    {"  " + where.text, where.style},
                    {adds_module ? fmt::format(" in {}", module) : "", Style::faint}});
        if (function.name != title && function.name != title + "()") {
            page_.paragraph({"  "}, function.name, most_name_lines);
        }
        const auto cost = [&](const char* label, int64_t value, const char* meaning) {
            return Row{{label, Style::faint},
                       {format_share(value, graph_.measure.total)},
                       {format_value(value, graph_.measure)},
                       {meaning, Style::faint}};
        };
        std::vector<Row> rows = {cost("total", node.total, "with what it calls"),
                                 cost("self", node.self, "in its own code")};
        if (node.calls != 0 || node.self_calls != 0) {
            rows.push_back(
                {{"calls", Style::faint},
                 {},
                 {base::format_count(node.calls)},
                 {node.self_calls == 0 ? ""
                                       : "and " + format_calls(node.self_calls) + " from itself",
                  Style::faint}});
        }
        if (profile_.run.is_counted) add_call_rows(node, rows);
        const std::vector<Column> layout = {{}, {"", Column::number}, {"", Column::number}, {}};
        page_.table(layout, std::move(rows));
        if (node.cycle == 0) return;
        page_.paragraph({"  "}, fmt::format("It is in a cycle of {} functions, so the shares below "
                                            "need not add up to 100%.",
                                            graph_.cycles[node.cycle - 1].members.size()));
    }

    Row arc_row(const CallArc& arc, const GraphNode& node, bool is_caller) const {
        Row row = start_row(arc.value, node);

        const profile::FunctionId other = is_caller ? arc.caller : arc.callee;
        row.push_back({arc.calls == 0 ? "" : format_plural(arc.calls, "call")});
        row.push_back(name(other));
        row.push_back(place(arc.site));
        if (arc.site.line != 0 || !is_caller) row.back().text = describe_site(profile_, arc);
        row.push_back({arc.caller == arc.callee ? "itself"
                       : arc.is_inlined         ? "inlined"
                                                : "",
                       Style::faint});
        return row;
    }

    void add_arc_list(const std::string& title, const std::vector<CallArc>& arcs,
                      const GraphNode& node, bool are_callers) {
        std::vector<Row> rows;
        for (const CallArc& arc : arcs) {
            if (cut_.keeps(rows.size(), arc.value, node)) {
                rows.push_back(arc_row(arc, node, are_callers));
            }
        }
        const size_t rest = arcs.size() - rows.size();
        add_list(title,
                 {{"", Column::number},
                  {"", Column::number},
                  {"", Column::number},
                  {},
                  {"", Column::precious},
                  {}},
                 std::move(rows), rest);
    }

    void add_arcs(const GraphNode& node, bool are_callers) {
        std::vector<CallArc> arcs;
        for (const uint32_t index : are_callers ? node.callers : node.callees) {
            const CallArc& arc = graph_.arcs[index];
            if (!are_callers || arc.caller != arc.callee) arcs.push_back(arc);
        }
        add_arc_list(are_callers ? "Callers, by their share of its total"
                                 : "Callees, by their share of its total",
                     arcs, node, are_callers);
    }

    // For library code, the nearest of the user's functions, where they are not its callers.
    void add_own_callers(const GraphNode& node) {
        analysis::FunctionSet kept = own_;
        kept[node.function] = true;
        std::vector<CallArc> arcs = analysis::sum_paths(profile_, graph_.paths, kept).arcs;
        std::erase_if(arcs, [&](const CallArc& arc) {
            return arc.callee != node.function || arc.caller == node.function;
        });
        if (std::ranges::all_of(arcs, [](const CallArc& arc) { return arc.indirect == 0; })) return;
        std::ranges::stable_sort(arcs, std::greater(), &CallArc::value);
        for (CallArc& arc : arcs) arc.is_inlined = false;
        add_arc_list("Your functions that lead to it", arcs, node, /*are_callers=*/true);
    }

    void add_lines(const GraphNode& node) {
        constexpr size_t margin = 36;
        const std::vector<LineCost> lines = function_lines(selection_, graph_, node.function);
        std::vector<Row> rows;
        for (const auto& [line, cost] : lines) {
            if (!cut_.keeps(rows.size(), cost.total, node)) continue;
            Row& row = rows.emplace_back(start_row(cost.total, node));
            row.push_back({cost.self == 0 ? "" : format_value(cost.self, graph_.measure)});
            row.push_back(place(line));
            const size_t used = std::min(margin + row.back().text.size(), page_.width());
            row.push_back({source_text(without_indent(sources_.text(line).value_or("")),
                                       std::max<size_t>(page_.width() - used, 2))});
        }
        const size_t rest = lines.size() - rows.size();
        add_list("Hottest lines",
                 {{"total", Column::number},
                  {"", Column::number},
                  {"self", Column::number},
                  {"", Column::precious},
                  {}},
                 std::move(rows), rest);
        for (const LineCost& row : lines) {
            if (sources_.check(row.line) != profile::SourceCheck::missing) {
                notes_.add(page_, row.line);
            }
        }
    }

    Page& page_;
    const analysis::Selection& selection_;
    const profile::Profile& profile_;
    const CallGraph& graph_;
    DetailsCut cut_;
    analysis::FunctionSet own_;
    analysis::SourceIndex sources_;
    SourceNotes notes_;
};

// Empty unless a counted recording has inlined copies of it.
std::string describe_inlined_copies(const analysis::Selection& selection,
                                    const analysis::Costs& costs, const std::string& name) {
    const analysis::PickedCode picked(selection.profile(), name);
    analysis::FunctionCost sum;
    for (const analysis::FunctionCost& row : analysis::inlined_costs(selection.profile(), costs)) {
        if (!picked.names(row.function)) continue;
        analysis::add(sum.self, row.self);
        analysis::add(sum.total, row.total);
    }
    if (sum.total == 0) return "";
    return fmt::format(
        "Inlined copies of {} have {} ({}) with what they call, and {} in their own code. They "
        "make no calls of it, and count as their hosts' code: --view lines and asm show them.",
        name, format_value(sum.total, costs.measure), format_share(sum.total, costs.measure.total),
        format_value(sum.self, costs.measure));
}

std::string describe_absence(const analysis::Selection& selection, const std::string& name) {
    const analysis::PickedCode picked(selection.profile(), name);
    std::vector<std::string> metrics;
    for (const analysis::Measure& measure : selection.measures()) {
        const auto rows = function_costs(selection.profile(), selection.costs(measure.name));
        if (std::ranges::any_of(rows, [&](const analysis::FunctionCost& row) {
                return row.total != 0 && picked.names(row.function);
            })) {
            metrics.push_back(measure.name);
        }
    }
    return fmt::format(
        "{} has none of this metric{}.{}", name,
        selection.filter().keeps_all() ? "" : " under these filters",
        metrics.empty() ? "" : " With --metric, it has: " + joined(metrics, std::identity()) + '.');
}

}  // namespace

std::string details_view(const analysis::Selection& selection, const ViewOptions& options) {
    constexpr size_t usual_rows = 10;
    constexpr size_t usual_functions = 3;
    const CallGraph graph = analysis::call_graph(selection, options.metric);
    const auto nodes = nodes_named(selection.profile(), graph, options.function);
    Page page = open_view(selection, graph.measure, options);
    page.paragraph({}, describe_sharing(selection.profile(), graph));
    std::string inlined;
    if (selection.profile().run.is_counted) {
        const analysis::Costs costs = selection.costs(options.metric);
        page.paragraph({}, describe_placement(selection, costs.placement));
        if (!options.function.empty()) {
            inlined = describe_inlined_copies(selection, costs, options.function);
        }
    }
    if (!inlined.empty()) {
        page.gap();
        page.paragraph({}, inlined);
    } else if (nodes.empty() && !options.function.empty()) {
        page.gap();
        page.paragraph({}, describe_absence(selection, options.function));
    }
    DetailsPage details(page, selection, graph,
                        {options.threshold.value_or(0), options.limit.value_or(usual_rows)});
    const size_t count = std::min(nodes.size(), usual_functions);
    for (const GraphNode* node : std::span(nodes).first(count)) details.add_function(*node);
    details.add_others(std::span(nodes).subspan(count));
    return page.text();
}

std::string details_json(const analysis::Selection& selection, const ViewOptions& options) {
    const profile::Profile& profile = selection.profile();
    const CallGraph graph = analysis::call_graph(selection, options.metric);
    const analysis::SourceIndex sources(profile);
    const DetailsCut cut{options.threshold.value_or(0), options.limit.value_or(SIZE_MAX)};

    const auto arcs_json = [&](const GraphNode& node, bool are_callers) {
        std::vector<std::string> rows;
        for (const uint32_t index : are_callers ? node.callers : node.callees) {
            const CallArc& arc = graph.arcs[index];
            if (!cut.keeps(rows.size(), arc.value, node)) continue;
            const profile::Function& other =
                profile.functions[are_callers ? arc.caller : arc.callee];
            rows.push_back(
                fmt::format(R"({{"name": {}, "module": {}, {}}})", json_string(other.name),
                            json_string(base::file_name(profile.modules[other.module].path)),
                            arc_keys(profile, graph, arc)));
        }
        return json_array(rows, std::identity(), 3);
    };
    const auto lines_json = [&](const GraphNode& node) {
        std::vector<std::string> rows;
        for (const auto& [line, cost] : function_lines(selection, graph, node.function)) {
            if (!cut.keeps(rows.size(), cost.total, node)) continue;
            const auto text = is_trusted(sources.check(line)) ? sources.text(line) : std::nullopt;
            rows.push_back(
                fmt::format(R"({{"file": {}, "line": {}, "self": {}, "total": {}, "text": {}}})",
                            json_string(profile.files[line.file]), line.line,
                            format_exact(cost.self, graph.measure.decimals),
                            format_exact(cost.total, graph.measure.decimals),
                            text ? json_string(source_text(*text, SIZE_MAX)) : "null"));
        }
        return json_array(rows, std::identity(), 3);
    };
    const auto function_json = [&](const GraphNode* node) {
        return fmt::format(R"({{{}, "costs_from": {}{}{}{}}})", node_keys(profile, graph, *node),
                           cost_source_json(profile, graph),
                           json_key("callers", arcs_json(*node, true), 3),
                           json_key("callees", arcs_json(*node, false), 3),
                           json_key("lines", lines_json(*node), 3));
    };
    return json_key("details",
                    json_array(nodes_named(profile, graph, options.function), function_json));
}

}  // namespace sonde::render
