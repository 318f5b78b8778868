#include "cli/report.h"

#include <unistd.h>

#include "analysis/executables.h"
#include "base/error.h"
#include "cli/browse.h"
#include "cli/console.h"
#include "cli/listings.h"
#include "render/json.h"

namespace sonde::cli {
namespace {

std::string json_of(const View& view, const analysis::Selection& selection,
                    const render::ViewOptions& options) {
    const std::string keys = view.json ? view.json(selection, options) : "";
    const analysis::Costs costs = selection.costs(view.choose_metric(selection, options.metric));
    if (!view.tree) return render::json_report(selection, costs, {}, keys);
    analysis::TreeOptions tree = *view.tree;
    tree.threshold = options.threshold.value_or(0);
    return render::json_report(selection, costs,
                               analysis::call_tree(selection.profile(), costs, tree));
}

void refuse_misplaced(const ReportOptions& options, std::string_view view) {
    if (!is_listing(view) && view != "function" && view != "errors" &&
        !options.source_map.empty()) {
        base::fail("--source-map is for --view function, lines, asm and errors");
    }
    if (!options.function.empty() && !is_listing(view) && view != "function" && view != "graph") {
        base::fail(
            "--function is for --view function, graph, lines and asm. For --view {}, use --focus.",
            view);
    }
    const analysis::Shape& shape = options.input.filter.shape;
    if (is_listing(view) && shape.group != analysis::Group::function) {
        base::fail("--group is not for --view {}, which shows the code itself", view);
    }
    const ViewWords& words = options.words;
    if ((view == "tree" || view == "inverted") && !(words.limit + words.depth).empty()) {
        base::fail("--limit and --depth are not for --view {}: --threshold sets its size", view);
    }
    if (view != "graph" && !(words.root + words.leaf + words.edge_threshold).empty()) {
        base::fail("--root, --leaf and --edge-threshold are for --view graph");
    }
}

}  // namespace

int report(const ReportOptions& options) {
    const View& view = find_view(!options.view.empty()      ? options.view
                                 : options.function.empty() ? "summary"
                                                            : "function");
    render::ViewOptions view_options =
        parse_view_options(options.input, options.words, view.name == "timeline");
    view_options.terminal = terminal_of(STDOUT_FILENO);
    view_options.function = options.function;
    if (options.tui) return browse(options, view_options);
    refuse_misplaced(options, view.name);
    const bool lists_code = is_listing(view.name);
    const bool shows_source = lists_code || view.name == "function";
    InputOptions wanted = input_for_view(options.input, view.name, options.words.time_ordered);
    // Listings count recursion once as it is, and need each address's inlined functions together.
    if (lists_code) wanted.filter.shape.fold_recursion = false;
    Input input = read_input(view_options.files, wanted, Names::demangled,
                             view.tree || lists_code ? Needs::stacks : Needs::costs);
    if (shows_source) {
        prepare_listing(input, lists_code ? view.name : "lines", view_options,
                        options.json ? render::Medium::json : render::Medium::terminal,
                        options.source_map);
    } else if (!options.json) {
        if (view.name == "errors" || (view.name == "summary" && input.profile.run.is_checked)) {
            prepare_errors(input, options.source_map);
        }
        analysis::label_executables(input.profile);
    }
    const analysis::Selection selection(input.profile, input.filter);
    if (options.json) {
        print(json_of(view, selection, view_options));
    } else {
        print_paged(view.text(selection, view_options));
    }
    return 0;
}

}  // namespace sonde::cli
