#include "cli/report.h"

#include <unistd.h>

#include <array>
#include <charconv>
#include <optional>

#include "analysis/call_tree.h"
#include "base/error.h"
#include "cli/console.h"
#include "render/json.h"
#include "render/views.h"

namespace sonde::cli {
namespace {

struct View {
    std::string_view name;
    std::string (*render)(const analysis::Selection&, const render::ViewOptions&);
    std::optional<analysis::TreeOptions> tree;  // What it adds to the JSON.
};

constexpr auto views = std::to_array<View>({
    {"summary", render::summary_view},
    {"flat", render::flat_view},
    {"tree", render::tree_view, analysis::TreeOptions{}},
    {"inverted", render::inverted_view, analysis::TreeOptions{.inverted = true}},
});

const View& find_view(const std::string& name) {
    std::string known;
    for (const View& view : views) {
        if (view.name == name) return view;
        known += fmt::format("{}{}", known.empty() ? "" : ", ", view.name);
    }
    base::fail("there is no view '{}'. There are: {}.", name, known);
}

std::optional<double> parse_threshold(const std::string& text) {
    if (text.empty()) return std::nullopt;
    const char* end = text.data() + text.size() - (text.ends_with('%') ? 1 : 0);
    double percent = -1;
    if (std::from_chars(text.data(), end, percent).ptr != end ||
        !(percent >= 0 && percent <= 100)) {
        base::fail("--threshold takes a percentage from 0 to 100, such as 0.5, not '{}'", text);
    }
    return percent / 100;
}

std::string json_of(const View& view, const analysis::Selection& selection,
                    const render::ViewOptions& options) {
    const analysis::Costs costs = selection.costs(options.metric);
    if (!view.tree) return render::json_report(selection, costs);
    analysis::TreeOptions tree = *view.tree;
    tree.threshold = options.threshold.value_or(0);
    return render::json_report(selection, costs,
                               analysis::call_tree(selection.profile(), costs, tree));
}

}  // namespace

int report(const ReportOptions& options) {
    const View& view = find_view(options.view);
    const render::ViewOptions view_options{.terminal = terminal_of(STDOUT_FILENO),
                                           .files = input_files(options.input),
                                           .metric = options.input.metric,
                                           .threshold = parse_threshold(options.threshold)};
    const profile::Profile profile = load(view_options.files);
    const analysis::Selection selection(profile, options.input.filter);
    if (options.json) {
        print(json_of(view, selection, view_options));
    } else {
        print_paged(view.render(selection, view_options));
    }
    return 0;
}

}  // namespace sonde::cli
