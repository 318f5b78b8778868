#include "render/export/dot.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/arithmetic.h"
#include "analysis/graph_outline.h"
#include "analysis/own_code.h"
#include "analysis/warnings.h"
#include "base/text.h"
#include "render/graph_text.h"
#include "render/heading.h"
#include "render/metric_text.h"
#include "render/names.h"

namespace sonde::render {
namespace {

using analysis::CallArc;
using analysis::CallGraph;
using analysis::GraphNode;
using analysis::GraphOutline;
using DotLines = std::vector<std::string>;

// A quoted string of printable lines. Graphviz reads entities and backslashes even within quotes.
std::string dot_string(const DotLines& lines, std::string_view line_end = "\\n") {
    std::string text = "\"";
    for (const std::string& line : lines) {
        for (const char byte : line) {
            if (byte == '"' || byte == '\\') text += '\\';
            text += byte;
            if (byte == '&') text += "amp;";
        }
        if (&line != &lines.back() || line_end != "\\n") text += line_end;
    }
    return text + '"';
}

// Graphviz refuses a string of over 16 kB.
std::string dot_tooltip(std::string_view text) {
    constexpr size_t longest = 2000;
    return dot_string({elide(printable(text), longest)});
}

// Broken after a scope if it can be, and else between words.
DotLines wrap_name(const std::string& name) {
    constexpr size_t width = 24;
    constexpr size_t longest = 3 * width - 6;
    const std::string text = elide(printable(name), longest);
    DotLines lines;
    std::string_view rest = text;
    while (columns(rest) > width + 5) {
        const std::string_view head = head_of(rest, width);
        size_t size = head.rfind("::") + 2;
        if (size < width / 3) size = head.find_last_of("_ <.+/:,") + 1;
        if (size < width / 3) size = head.size();
        lines.emplace_back(rest.substr(0, size));
        rest.remove_prefix(size);
    }
    lines.emplace_back(rest);
    return lines;
}

// From pale yellow through orange to dark red. Lightness falls all the way, so the order shows
// without the hues.
std::string heat_colour(double heat) {
    constexpr std::array<std::array<double, 3>, 5> stops = {
        {{255, 252, 235}, {254, 227, 145}, {252, 160, 70}, {200, 70, 20}, {120, 20, 20}}};
    const double at = std::clamp(heat, 0.0, 1.0) * (stops.size() - 1);
    const size_t low = std::min(static_cast<size_t>(at), stops.size() - 2);
    std::string text = "#";
    for (size_t i = 0; i < stops[low].size(); ++i) {
        const double level = std::lerp(stops[low][i], stops[low + 1][i], at - low);
        text += fmt::format("{:02x}", std::lround(level));
    }
    return text;
}

class DotWriter {
public:
    DotWriter(const profile::Profile& profile, const CallGraph& graph, const GraphOutline& outline,
              bool colours_by_self)
        : profile_(profile),
          graph_(graph),
          own_(analysis::own_functions(profile)),
          colours_by_self_(colours_by_self) {
        for (const profile::FunctionId id : outline.functions) {
            most_self_ = std::max(most_self_, graph.node(id).self);
        }
    }

    std::string node(profile::FunctionId id) const {
        constexpr double dark = 0.66;
        constexpr size_t longest_place = 28;
        const GraphNode& node = graph_.node(id);
        const profile::Function& function = profile_.functions[id];
        DotLines lines = wrap_name(short_name(function));
        const std::string place = place_of(profile_, id);
        if (own_[id] && function.file != profile::FileId::unknown) {
            lines.push_back(elide(printable(place), longest_place));
        }
        std::string cost = share_text(node.total);
        if (node.self != 0) {
            cost += node.self == node.total ? " self" : ", self " + share_text(node.self);
        }
        if (graph_.measure.total != 0) lines.push_back(cost);
        if (node.calls != 0 || node.self_calls != 0) {
            lines.push_back(format_calls(node.calls, node.self_calls) +
                            (node.calls == 1 && node.self_calls == 0 ? " call" : " calls"));
        }
        const double self_heat = root_of_share(node.self, most_self_);
        const double heat =
            colours_by_self_ ? self_heat : root_of_share(node.total, graph_.focused_total);
        return fmt::format(
            "  n{} [label={}, tooltip={}, fillcolor=\"{}\", fontcolor={}, fontsize={:.0f}{}];\n",
            graph_.positions[id], dot_string(lines),
            dot_tooltip(fmt::format(
                "{}{}: total {}, self {}", function.name, place.empty() ? "" : " (" + place + ')',
                format_value(node.total, graph_.measure), format_value(node.self, graph_.measure))),
            heat_colour(heat), heat > dark ? "white" : "black", 12 + 6 * self_heat,
            own_[id] ? ", penwidth=2.5, color=black" : "");
    }

    std::string edge(const CallArc& arc) const {
        const double heat = root_of_share(arc.value, graph_.focused_total);
        const bool is_estimate = !graph_.has_stacks && arc.indirect != 0;
        DotLines lines;
        if (arc.value != 0) lines.push_back((is_estimate ? " ~" : " ") + share_text(arc.value));
        if (arc.calls != 0) lines.push_back(' ' + format_calls(arc.calls) + "×");
        std::string tip = fmt::format("{} → {}: {}", short_name(profile_.functions[arc.caller]),
                                      short_name(profile_.functions[arc.callee]),
                                      format_value(arc.value, graph_.measure));
        if (arc.site.line != 0) tip += ", at " + describe_site(profile_, arc);
        return fmt::format(
            "  n{0} -> n{1} [label={2}, tooltip={3}, labeltooltip={3}, penwidth={4:.1f}, "
            "weight={5}, color=\"{6}\"{7}];\n",
            graph_.positions[arc.caller], graph_.positions[arc.callee], dot_string(lines),
            dot_tooltip(tip), 0.8 + 4 * heat, 1 + std::lround(20 * heat),
            heat < 0.25 ? "#808080" : heat_colour(0.6 + 0.4 * heat),
            is_dashed(arc) ? ", style=dashed" : "");
    }

    static bool is_dashed(const CallArc& arc) {
        return analysis::share(arc.indirect, arc.value) > 0.5;
    }

private:
    // The root spreads the many small costs over more of the scale.
    static double root_of_share(int64_t part, int64_t whole) {
        return std::sqrt(std::min(std::abs(analysis::share(part, whole)), 1.0));
    }

    std::string share_text(int64_t value) const {
        return format_share(value, graph_.measure.total);
    }

    const profile::Profile& profile_;
    const CallGraph& graph_;
    analysis::FunctionSet own_;
    bool colours_by_self_;
    int64_t most_self_ = 0;
};

std::string describe_omissions(const GraphOutline& outline, double threshold) {
    std::string text;
    const auto add = [&](size_t count, std::string_view noun, const std::string& why) {
        if (count == 0) return;
        text += text.empty() ? " Left out: " : ", ";
        text += format_plural(static_cast<int64_t>(count), noun) + why;
    };
    add(outline.light_functions, "function", fmt::format(" under {:g}%", 100 * threshold));
    add(outline.other_functions, "minor function", " (--limit)");
    add(outline.dropped_arcs, "minor edge", " (--edge-threshold)");
    return format_plural(static_cast<int64_t>(outline.functions.size()), "function") + " shown." +
           text + (text.empty() ? "" : ".");
}

DotLines dot_caption(const analysis::Selection& selection, const ViewOptions& options,
                     const CallGraph& graph, const GraphOutline& outline, double threshold) {
    constexpr size_t width = 130;
    const profile::Profile& profile = selection.profile();
    DotLines lines;
    const auto add = [&](const std::string& text) {
        for (std::string& line : wrap(elide(printable(text), 2 * width), width)) {
            lines.push_back(std::move(line));
        }
    };
    add(options.flame.title);
    add(format_command(profile.run.command.empty() ? options.files : profile.run.command));
    add(describe_measure(selection, graph.measure) + describe_filter(selection));
    for (const profile::Warning& warning : analysis::warnings(selection)) {
        if (warning.id == "truncated-stacks" || warning.id == "lost-events" ||
            warning.id == "few-samples") {
            add("Warning: " + warning.text);
        }
    }
    if (!profile.complete) add("Warning: the file is incomplete.");
    add(describe_sharing(profile, graph));
    add(describe_focus(graph, options));
    add(describe_omissions(outline, threshold));
    const analysis::FunctionSet own = analysis::own_functions(profile);
    const bool has_own =
        std::ranges::any_of(outline.functions, [&](auto id) { return bool(own[id]); });
    const bool has_dashes = std::ranges::any_of(outline.arcs, DotWriter::is_dashed);
    add(fmt::format("Darker: more {} cost. Larger: more self cost.{}{}",
                    options.graph.colour_by_self ? "self" : "total",
                    has_own ? " Black frame: your code." : "",
                    has_dashes ? " Dashed: through functions that are left out." : ""));
    lines.emplace_back(" ");
    return lines;
}

}  // namespace

void write_dot(const analysis::Selection& selection, const ViewOptions& options, const Sink& sink) {
    constexpr size_t usual_functions = 40;
    constexpr size_t slow_to_lay_out = 300;
    const profile::Profile& profile = selection.profile();
    const CallGraph graph = graph_for(selection, options);
    const double threshold = options.threshold.value_or(usual_threshold(graph));
    const GraphOutline outline = analysis::outline(
        profile, graph,
        {.threshold = threshold,
         .arc_threshold = options.graph.edge_threshold.value_or(threshold),
         .most_functions = options.limit.value_or(usual_functions),
         .thins_arcs = !options.graph.edge_threshold && options.limit != SIZE_MAX});

    sink(fmt::format(
        "digraph \"Call graph\" {{\n"
        "  graph [label={}, labelloc=t, labeljust=l, fontname=\"Helvetica\", fontsize=14, "
        "tooltip=\" \", nodesep=0.2, ranksep=0.2, pad=0.2{}];\n"
        "  node [shape=box, style=\"filled,rounded\", fontname=\"Helvetica\", color=\"#909090\", "
        "margin=\"0.1,0.05\", height=0.3];\n"
        "  edge [fontname=\"Helvetica\", fontsize=11, arrowsize=0.7];\n",
        dot_string(dot_caption(selection, options, graph, outline, threshold), "\\l"),
        outline.arcs.size() > slow_to_lay_out ? ", nslimit=2, nslimit1=2, mclimit=0.2" : ""));
    const DotWriter writer(profile, graph, outline, options.graph.colour_by_self);
    for (const profile::FunctionId id : outline.functions) sink(writer.node(id));
    for (const CallArc& arc : outline.arcs) sink(writer.edge(arc));
    sink("}\n");
}

}  // namespace sonde::render
