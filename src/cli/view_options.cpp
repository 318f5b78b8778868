#include "cli/view_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "analysis/machine_use.h"
#include "base/error.h"
#include "base/spelling.h"
#include "render/advice_view.h"
#include "render/check/errors_view.h"
#include "render/details_view.h"
#include "render/export/csv.h"
#include "render/graph_view.h"
#include "render/listing_views.h"
#include "render/task_views.h"
#include "render/view_json.h"

namespace sonde::cli {
namespace {

constexpr auto views = std::to_array<View>({
    {.name = "summary", .text = render::summary_view},
    {.name = "flat", .text = render::flat_view, .csv = render::flat_csv},
    {.name = "tree", .text = render::tree_view, .tree = analysis::TreeOptions{}},
    {.name = "inverted",
     .text = render::inverted_view,
     .tree = analysis::TreeOptions{.inverted = true}},
    {"graph", render::graph_view, render::graph_json},
    {"function", render::details_view, render::details_json},
    {"lines", render::lines_view, render::lines_json},
    {"asm", render::asm_view, render::asm_json},
    {"heap", render::heap_view, render::heap_json, nullptr, "peak"},
    {"timeline", render::timeline_view, render::timeline_json, render::timeline_csv, "peak"},
    {"sizes", render::sizes_view, render::sizes_json, render::sizes_csv, "allocations"},
    {"lifetimes", render::lifetimes_view, render::lifetimes_json, render::lifetimes_csv,
     "allocations"},
    {"growth", render::growth_view, render::growth_json, nullptr, "peak"},
    {"leaks", render::leaks_view, render::leaks_json, nullptr, "unfreed"},
    {.name = "errors", .text = render::errors_view},
    {"advice", render::advice_view, render::advice_json},
    {"processes", render::processes_view, nullptr, render::processes_csv},
    {"threads", render::threads_view, render::threads_json, render::threads_csv},
});

const View& find_among(const std::string& name, const Words& names, std::string_view use) {
    if (std::ranges::count(names, name) != 0) return *std::ranges::find(views, name, &View::name);
    base::fail("there is no view '{}'{}.{}\nThere are: {}.", name, use, base::suggest(name, names),
               fmt::join(names, ", "));
}

std::optional<double> parse_threshold(std::string_view option, const std::string& text) {
    if (text.empty()) return std::nullopt;
    const char* end = text.data() + text.size() - (text.ends_with('%') ? 1 : 0);
    double percent = -1;
    if (std::from_chars(text.data(), end, percent).ptr != end ||
        !(percent >= 0 && percent <= 100)) {
        base::fail("{} takes a percentage from 0 to 100, such as 0.5, not '{}'", option, text);
    }
    return percent / 100;
}

std::optional<size_t> parse_count(std::string_view option, const std::string& text) {
    if (text.empty()) return std::nullopt;
    if (text == "all") return SIZE_MAX;
    const char* end = text.data() + text.size();
    size_t count = 0;
    if (std::from_chars(text.data(), end, count).ptr != end || count == 0) {
        base::fail("{} takes a number from 1 up, or 'all', not '{}'", option, text);
    }
    return count;
}

// The first is the default.
template <class Enumeration>
Enumeration parse_word(std::string_view option, const std::string& text, const Words& names) {
    return static_cast<Enumeration>(text.empty() ? 0 : choose(option, text, names));
}

}  // namespace

std::string View::choose_metric(const analysis::Selection& selection,
                                const std::string& asked) const {
    const bool needs_none = name == "timeline" && analysis::has_only_machine_use(selection);
    return !asked.empty() || needs_none ? asked : std::string(default_metric);
}

Words view_names() { return names_in(views); }

Words csv_view_names() {
    Words names;
    for (const View& view : views) {
        if (view.csv) names.push_back(view.name);
    }
    return names;
}

const View& find_view(const std::string& name) { return find_among(name, view_names(), ""); }

const View& find_csv_view(const std::string& name) {
    return find_among(name, csv_view_names(), " as CSV");
}

Words time_unit_names() { return {"ms", "B"}; }

Words palette_names() { return {"origin", "module", "metric"}; }

render::ViewOptions parse_view_options(const InputOptions& input, const ViewWords& words,
                                       bool has_timeline) {
    const std::string_view misplaced = !words.at.empty()          ? "--at"
                                       : !words.time_unit.empty() ? "--time-unit"
                                       : words.stacks             ? "--stacks"
                                                                  : "";
    if (!has_timeline && !misplaced.empty()) {
        base::fail("{} is for --view timeline{}", misplaced,
                   words.at.empty() ? " and --format massif" : "");
    }
    return {.files = input_files(input),
            .metric = input.metric,
            .threshold = parse_threshold("--threshold", words.threshold),
            .limit = parse_count("--limit", words.limit),
            .depth = parse_count("--depth", words.depth),
            .timeline = {parse_word<analysis::TimeUnit>("--time-unit", words.time_unit,
                                                        time_unit_names()),
                         words.stacks},
            .at = words.at,
            .flame = {words.title, words.inverted, words.time_ordered,
                      parse_word<render::Palette>("--palette", words.palette, palette_names())},
            .graph = {parse_threshold("--edge-threshold", words.edge_threshold), words.root,
                      words.leaf, words.colour_by_self}};
}

}  // namespace sonde::cli
