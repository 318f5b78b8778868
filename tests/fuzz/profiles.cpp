// A file goes the way that `sonde report` and `sonde export` take it.
#include <array>

#include "analysis/estimated_stacks.h"
#include "analysis/warnings.h"
#include "cli/export_formats.h"
#include "cli/listings.h"
#include "cli/view_options.h"
#include "fuzz/support.h"
#include "fuzz/targets.h"
#include "fuzz/viewer.h"
#include "render/json.h"
#include "render/text.h"

namespace sonde::fuzz {
namespace {

constexpr std::array view_names = {"summary",  "flat",      "tree",   "inverted", "graph",
                                   "function", "lines",     "asm",    "heap",     "timeline",
                                   "sizes",    "lifetimes", "growth", "leaks",    "errors",
                                   "advice",   "processes", "threads"};
constexpr std::array format_names = {"flame",      "dot",         "folded",     "pprof",
                                     "speedscope", "callgrind",   "cachegrind", "massif",
                                     "gprof",      "perf-script", "sarif"};

analysis::Filter choose_filter(Choices& choices) {
    if (!choices.one_in(4)) return {};
    analysis::Filter filter{.shape = {.own_code = choices.one_in(4),
                                      .fold_recursion = choices.one_in(4),
                                      .by_thread = choices.one_in(4)}};
    if (choices.one_in(4)) filter.shape.group = static_cast<analysis::Group>(choices.below(4));
    if (choices.one_in(4)) filter.shape.focus = {"*a*"};
    if (choices.one_in(4)) filter.shape.hide = {"*e*"};
    if (choices.one_in(4)) filter.from = "1ms";
    return filter;
}

render::ViewOptions choose_options(const cli::Input& input, Choices& choices) {
    const analysis::Selection selection(input.profile, input.filter);
    analysis::warnings(selection);
    render::ViewOptions options{.files = {"input"}, .suggest_commands = true};
    const auto& measures = selection.measures();
    if (!measures.empty() && choices.one_in(2)) {
        options.metric = measures[choices.below(measures.size())].name;
    }
    options.flame = {.inverted = choices.one_in(4), .time_ordered = choices.one_in(4)};
    options.timeline.unit = choices.one_in(4) ? analysis::TimeUnit::bytes : options.timeline.unit;
    return options;
}

void report(cli::Input input, const cli::View& view, const render::ViewOptions& options) {
    const bool lists_code = cli::is_listing(view.name);
    if (view.tree || lists_code) analysis::estimate_stacks(input.profile);
    if (lists_code || view.name == "function") {
        cli::prepare_listing(input, lists_code ? view.name : "lines", options,
                             render::Medium::terminal, {});
    }
    const analysis::Selection selection(input.profile, input.filter);
    for (const cli::View::Render write : {view.text, view.json, view.csv}) {
        if (write != nullptr) attempt([&] { write(selection, options); });
    }
    if (view.name == "flat") render::json_report(selection, selection.costs(options.metric), {});
}

void export_as(cli::Input input, const cli::Format& format, render::ViewOptions options) {
    if (format.needs == cli::Needs::stacks) analysis::estimate_stacks(input.profile);
    const analysis::Selection selection(input.profile, input.filter);
    if (selection.measures().empty()) return;
    if (options.metric.empty()) options.metric = selection.measures().front().name;
    format.write(selection, options, [](std::string_view /*piece*/) {});
}

}  // namespace

void read_profile(std::string_view bytes) {
    const MemoryFile file(bytes);
    Choices choices(bytes);
    const cli::InputOptions wanted{.filter = choose_filter(choices),
                                   .executable = bytes.starts_with("gmon") ? "programs/gprof" : ""};
    const std::vector<std::string> files(choices.one_in(8) ? 2 : 1, file.path());
    const cli::Input input = cli::read_input(files, wanted, cli::Names::demangled);
    const render::ViewOptions options = choose_options(input, choices);
    for (const char* name : choices.some_of(view_names)) {
        attempt([&] { report(input, cli::find_view(name), options); });
    }
    for (const char* name : choices.some_of(format_names)) {
        attempt([&] { export_as(input, cli::find_format(name), options); });
    }
    if (choices.now_and_then(3)) show_in_viewer(file.path(), wanted, choices);
}

}  // namespace sonde::fuzz
