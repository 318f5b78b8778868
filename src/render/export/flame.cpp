// The file holds the graph twice: drawn at a fixed width, for where scripts do not run, and as data
// from which flame.js draws it again. The script takes its measures from that data.
#include "render/export/flame.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "analysis/arithmetic.h"
#include "analysis/call_tree.h"
#include "analysis/own_code.h"
#include "analysis/warnings.h"
#include "base/text.h"
#include "render/heading.h"
#include "render/names.h"

namespace sonde::render {
namespace {

using analysis::TreeNode;
using profile::FunctionId;

constexpr std::string_view script =
#include "flame_script.inc"
    ;

constexpr std::string_view style_sheet = R"css(
text, input { font: 12px ui-monospace, "DejaVu Sans Mono", Menlo, Consolas, monospace; }
text { fill: #1c1c1c; }
#title { font-size: 15px; font-weight: bold; }
.note { fill: #595959; }
.warning { fill: #a33b00; }
.button { fill: #0b57d0; cursor: pointer; }
.live #frames g { cursor: pointer; }
#frames text { pointer-events: none; }
#frames g:hover rect { stroke: #1c1c1c; }
#frames .caller rect { opacity: 0.45; }
#frames .match rect { fill: #e879f9; }
input { box-sizing: border-box; width: 100%; height: 100%; padding: 0 6px; border: 1px solid #999; border-radius: 3px; }
)css";

// In pixels.
constexpr int width = 1200;
constexpr int margin = 10;
constexpr int row_height = 17;
constexpr double character_width = 7.25;
constexpr double narrowest = 1;

constexpr uint32_t most_rows = 300;
constexpr size_t most_nodes = 300'000;
constexpr size_t most_warnings = 4;
constexpr size_t line_columns = (width - 2 * margin) / character_width;

struct Label {
    std::string name;
    std::string short_name;
    std::string place;
    std::string colour;
};

struct Graph {
    analysis::Measure measure;
    std::vector<TreeNode> nodes;
    double threshold = 0;
    std::vector<Label> labels;  // The first is the root's.
    base::Table<FunctionId, uint32_t> label_ids;
    bool has_own_code = false;

    uint32_t label_id(const TreeNode& node) const {
        return node.depth == 0 ? 0 : label_ids[node.function];
    }
};

// Warm for the user's code and cool for libraries. A name keeps its shade from run to run.
std::string colour_of(std::string_view name, bool is_warm) {
    uint32_t hash = 2166136261;  // FNV-1a.
    for (const char byte : name) hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619;
    const uint32_t shade = (hash >> 8) % 64;
    const uint32_t tint = (hash >> 16) % 24;
    return is_warm ? fmt::format("#{:02x}{:02x}{:02x}", 255 - tint / 2, 146 + shade, 80 + tint)
                   : fmt::format("#{:02x}{:02x}{:02x}", 140 + shade * 3 / 4, 190 + shade / 2,
                                 222 + tint);
}

Graph build_graph(const profile::Profile& profile, const analysis::Costs& costs) {
    Graph graph{costs.measure};
    // A browser cannot hold every frame of the largest profiles.
    for (const double threshold : {0.0, 1e-6, 1e-5, 1e-4, 1e-3}) {
        graph.threshold = threshold;
        graph.nodes =
            analysis::call_tree(profile, costs, {.by_name = true, .threshold = threshold});
        if (graph.nodes.size() <= most_nodes) break;
    }
    const auto own = analysis::own_functions(profile);
    const auto functions = std::span(graph.nodes).subspan(1);
    graph.has_own_code =
        std::ranges::any_of(functions, [&](auto& node) { return own[node.function]; });

    constexpr const char* grey = "#d4d4d4";
    graph.labels.push_back({"all", "all", "", grey});
    graph.label_ids.resize(profile.functions.size());
    for (const TreeNode& node : functions) {
        if (graph.label_ids[node.function] != 0) continue;
        graph.label_ids[node.function] = static_cast<uint32_t>(graph.labels.size());
        const profile::Function& function = profile.functions[node.function];
        const profile::Module& module = profile.modules[function.module];
        const bool is_warm =
            graph.has_own_code ? own[node.function] : !analysis::is_runtime_module(module);
        graph.labels.push_back(
            {function.name, short_name(function), place_of(profile, node.function),
             module.kind == profile::ModuleKind::file ? colour_of(function.name, is_warm) : grey});
    }
    return graph;
}

struct Box {
    const TreeNode* node = nullptr;
    double x = 0;
    double width = 0;
};

std::vector<Box> lay_out(const Graph& graph) {
    std::vector<Box> boxes;
    std::vector<double> next_x = {margin};  // By depth.
    for (size_t i = 0; i < graph.nodes.size();) {
        const TreeNode& node = graph.nodes[i];
        const double fraction = i == 0 ? 1 : analysis::share(node.total, graph.measure.total);
        const Box box{&node, next_x[node.depth], std::max(fraction, 0.0) * (width - 2 * margin)};
        next_x.resize(node.depth + 1);
        next_x.back() += box.width;
        next_x.push_back(box.x);
        const bool is_drawn = box.width >= narrowest && node.depth < most_rows;
        if (is_drawn) boxes.push_back(box);
        i = is_drawn ? i + 1 : node.end;
    }
    return boxes;
}

// Outer scopes go first, then the end of the name.
std::string fit_label(std::string_view name, size_t room) {
    while (columns(name) > room && name.find("::") != name.npos)
        name.remove_prefix(name.find("::") + 2);
    if (columns(name) <= room) return std::string(name);
    return room < 5 ? "" : std::string(head_of(name, room - 2)) + "..";
}

std::string draw_box(const Graph& graph, const Box& box, int y) {
    const Label& label = graph.labels[graph.label_id(*box.node)];
    const std::string name = printable(label.short_name);
    const auto room = static_cast<size_t>(std::max(0.0, (box.width - 6) / character_width));
    std::string text = fit_label(name, room);
    if (!text.empty()) {
        text =
            fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", box.x + 3, y + 12, xml_text(text));
    }
    return fmt::format(
        R"(<g><title>{}: {}, {}</title><rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" rx="2" fill="{}"/>{}</g>)"
        "\n",
        xml_text(name), format_value(box.node->total, graph.measure),
        xml_text(format_share(box.node->total, graph.measure.total)), box.x, y,
        box.width > 2 ? box.width - 0.7 : box.width, row_height - 1, label.colour, text);
}

struct Header {
    std::string title;
    std::string markup;
    int height = 0;
};

Header draw_header(const analysis::Selection& selection, const Graph& graph, bool is_cut) {
    Header header{.title = format_command(selection.profile().run.command), .height = 6};
    const auto add_line = [&](std::string_view attribute, const std::string& text, size_t room) {
        header.height += row_height + 1;
        header.markup += fmt::format("<text {} x=\"{}\" y=\"{}\">{}</text>\n", attribute, margin,
                                     header.height, xml_text(elide(printable(text), room)));
    };
    std::string note =
        describe_measure(selection, graph.measure) + describe_filter(selection) + ".";
    if (selection.profile().run.is_attached && graph.measure.unit == "bytes") {
        note += " Blocks from before the attach are not seen.";
    }
    if (graph.has_own_code) note += " Your code is orange, libraries blue.";
    if (graph.threshold > 0)
        note += fmt::format(" Frames under {:g}% are left out.", 100 * graph.threshold);
    if (is_cut) note += fmt::format(" {} rows are drawn at a time.", most_rows);
    add_line(R"(id="title")", header.title, line_columns / 2);
    add_line(R"(class="note")", note, line_columns);
    const auto warnings = analysis::warnings(selection);
    for (size_t i = 0; i < std::min(warnings.size(), most_warnings); ++i) {
        add_line(R"(class="warning")", "warning: " + warnings[i].text, line_columns);
    }
    header.height += margin;
    return header;
}

// The `Graph` of flame.js.
std::string graph_json(const Graph& graph, int header_height) {
    std::string json = fmt::format(
        R"({{"unit":{},"decimals":{},"isEstimate":{},"margin":{},"rowHeight":{},"characterWidth":{},"narrowest":{},)"
        R"("mostRows":{},"headerHeight":{},"labels":[)",
        json_string(graph.measure.unit), graph.measure.decimals, graph.measure.is_estimate, margin,
        row_height, character_width, narrowest, most_rows, header_height);
    const auto out = std::back_inserter(json);
    for (const Label& label : graph.labels) {
        fmt::format_to(out, R"([{},{},{},"{}"],)", json_string(label.name),
                       json_string(label.short_name), json_string(label.place), label.colour);
    }
    json.back() = ']';
    json += R"(,"nodes":[)";
    for (const TreeNode& node : graph.nodes) {
        fmt::format_to(out, "{},{},{},", node.depth, graph.label_id(node), node.total);
    }
    json.back() = ']';
    return json + '}';
}

}  // namespace

void write_flame(const analysis::Selection& selection, const ViewOptions& options,
                 const Sink& sink) {
    const analysis::Costs costs = selection.costs(options.metric);
    const Graph graph = build_graph(selection.profile(), costs);
    const std::vector<Box> boxes = lay_out(graph);
    uint32_t rows = 0;
    for (const Box& box : boxes) rows = std::max(rows, box.node->depth + 1);
    const Header header = draw_header(selection, graph, rows == most_rows);
    const int bottom = header.height + static_cast<int>(rows) * row_height;

    std::string svg = fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}">
<title>{2}</title>
<style>{3}</style>
<rect width="100%" height="100%" fill="#fff"/>
<g id="frames">
)",
                                  width, bottom + margin, xml_text(header.title), style_sheet);
    for (const Box& box : boxes) {
        svg += draw_box(graph, box, bottom - static_cast<int>(box.node->depth + 1) * row_height);
    }
    sink(svg + fmt::format(R"(</g>
<g id="header">
<rect width="100%" height="{}" fill="#fff"/>
{}</g>
<metadata id="graph">{}</metadata>
<script><![CDATA[
{}]]></script>
</svg>
)",
                           header.height, header.markup, xml_text(graph_json(graph, header.height)),
                           script));
}

}  // namespace sonde::render
