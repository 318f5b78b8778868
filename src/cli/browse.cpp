#include "cli/browse.h"

#include <algorithm>
#include <array>
#include <csignal>

#include "analysis/estimated_stacks.h"
#include "analysis/executables.h"
#include "cli/listings.h"
#include "formats/listings.h"
#include "tui/run.h"

namespace sonde::cli {
namespace {

struct BrowsedView {
    std::string_view name;
    std::string_view purpose;
    bool needs_heap = false;
};

constexpr auto browsed_views = std::to_array<BrowsedView>({
    {"summary", "the run at a glance"},
    {"errors", "each error, with its stacks"},
    {"advice", "findings, and what to try"},
    {"lines", "the hottest source lines"},
    {"asm", "the hottest instructions"},
    {"function", "one function's callers, callees and lines"},
    {"graph", "every function's callers and callees"},
    {"processes", "the cost of each process"},
    {"threads", "the cost of each thread"},
    {"heap", "what holds and allocates memory", true},
    {"timeline", "the heap over time", true},
    {"sizes", "allocations by size", true},
    {"lifetimes", "allocations by how long they live", true},
    {"growth", "what keeps growing", true},
    {"leaks", "what was lost or never freed", true},
});

// The view that was asked for is always among them, so that it can say what it lacks.
std::vector<tui::TextView> text_views(const profile::Profile& profile, std::string_view asked) {
    const bool has_heap = std::ranges::any_of(profile.processes, &profile::Process::heap_seen);
    std::vector<tui::TextView> offered;
    for (const BrowsedView& view : browsed_views) {
        const bool is_checked = profile.run.is_checked;
        const bool has_data =
            view.name == "errors"
                ? is_checked
                : !view.needs_heap || (has_heap && (!is_checked || view.name == "leaks"));
        if (!has_data && view.name != asked) continue;
        const std::string name(view.name);
        offered.push_back({name, std::string(view.purpose), find_view(name).text});
    }
    return offered;
}

}  // namespace

int browse(const ReportOptions& options, const render::ViewOptions& view_options) {
    // What would fail later is found before a long read.
    tui::Screen screen;
    for (const std::string& text : options.source_map) formats::parse_path_mapping(text);
    Input input = read_input(view_options.files, options.input, Names::demangled);
    // The browser keeps the exact totals of arcs where it can, but they belong to no one thread.
    if (input.profile.threads.size() > 1) analysis::estimate_stacks(input.profile);

    prepare_errors(input, options.source_map);

    // People see executables by their labels, but files are read by their true paths.
    const auto true_modules = input.profile.modules;
    analysis::label_executables(input.profile);
    const auto labelled_modules = input.profile.modules;
    const auto fetch = [&](std::string_view view, const analysis::Selection& selection,
                           const std::string& metric, const analysis::ListingOptions& listing) {
        input.filter = selection.filter();
        input.profile.modules = true_modules;
        // The medium only gives defaults, and decides on labels, which are there already.
        prepare_listing(input, view,
                        {.metric = metric,
                         .threshold = listing.threshold,
                         .limit = listing.limit,
                         .function = listing.function},
                        render::Medium::json, options.source_map);
        input.profile.modules = labelled_modules;
    };

    const std::string view = !options.view.empty()       ? options.view
                             : !options.function.empty() ? "function"
                             : input.profile.run.is_checked && options.input.metric.empty()
                                 ? "errors"
                                 : "";
    const bool has_quit = tui::run(
        screen, {input.profile, input.filter, view_options, text_views(input.profile, view), fetch},
        view);
    return has_quit ? 0 : profile::ExitStatus{.signal = SIGHUP}.shell_code();
}

}  // namespace sonde::cli
