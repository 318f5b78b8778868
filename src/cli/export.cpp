#include "cli/export.h"

#include <unistd.h>

#include <filesystem>

#include "analysis/estimated_stacks.h"
#include "analysis/selection.h"
#include "analysis/warnings.h"
#include "base/error.h"
#include "cli/console.h"
#include "cli/export_formats.h"
#include "cli/output_file.h"
#include "render/file_list.h"

namespace sonde::cli {
namespace {

// The view that a format writes, if it writes one.
const View* choose_view(const Format& format, const std::string& name) {
    if (format.name == "csv") return &find_csv_view(name.empty() ? "flat" : name);
    if (format.name == "massif" && (name.empty() || name == "timeline")) {
        return &find_view("timeline");
    }
    const bool suits =
        (format.name == "sarif" && name == "errors") ||
        (format.kind == Format::call_graph && name == "graph") ||
        (format.kind == Format::flame_graph && (name == "tree" || name == "inverted"));
    if (!name.empty() && !suits) base::fail("--view {} is not for --format {}", name, format.name);
    return nullptr;
}

bool asks_for_flames(const ExportOptions& options) {
    const ViewWords& words = options.words;
    return words.inverted || words.time_ordered || !words.palette.empty() ||
           options.view == "tree" || options.view == "inverted";
}

bool asks_for_graph(const ExportOptions& options) {
    const ViewWords& words = options.words;
    return words.colour_by_self || !(words.root + words.leaf + words.edge_threshold).empty() ||
           options.view == "graph";
}

const Format& choose_format(const ExportOptions& options) {
    const Format* format =
        options.format.empty() ? &format_named_by(options.output) : &find_format(options.format);
    if (options.format.empty() && format->kind == Format::flame_graph && asks_for_graph(options)) {
        format = &find_format("graph-svg");
    }
    choose_view(*format, options.view);
    if (format->kind != Format::page) options.html.refuse_for(format->name);
    if (format->kind != Format::flame_graph && asks_for_flames(options)) {
        base::fail("--inverted, --time-ordered and --palette are for --format flame, not {}",
                   format->name);
    }
    if (format->kind != Format::call_graph && asks_for_graph(options)) {
        base::fail(
            "--root, --leaf, --edge-threshold and --color-by-self are for call graphs, not "
            "--format {}",
            format->name);
    }
    return *format;
}

// An SVG file of a source without stacks is its call graph, unless flames were asked for.
const Format& suit_to_source(const Format& format, const ExportOptions& options,
                             const profile::Profile& profile) {
    const bool is_graph = format.kind == Format::flame_graph && options.format.empty() &&
                          !asks_for_flames(options) &&
                          profile.import.callers != profile::Callers::stacks;
    return is_graph ? find_format("graph-svg") : format;
}

// The top of the repository that holds the working directory, or else that directory.
std::string find_source_root() {
    std::error_code error;
    const std::filesystem::path here = std::filesystem::current_path(error);
    for (auto folder = here; folder.has_relative_path(); folder = folder.parent_path()) {
        if (std::filesystem::exists(folder / ".git", error)) return folder;
    }
    return here;
}

void say_what_was_written(const std::string& output, const std::vector<std::string>& files,
                          std::string_view format, const analysis::Measure& measure) {
    print_note(render::printable(fmt::format("Wrote {} from {}: format {}, metric {} ({}{}).",
                                             output == "-" ? "standard output" : output,
                                             render::describe_files(files), format, measure.name,
                                             render::format_value(measure.total, measure),
                                             measure.is_estimate ? ", estimated" : "")) +
               '\n');
}

// Fails if there is nothing to export.
void print_warnings(const analysis::Selection& selection, const std::string& file) {
    render::Page notes(terminal_of(STDERR_FILENO));
    notes.warnings(analysis::warnings(selection));
    print_note(notes.text());
    if (selection.measures().empty()) base::fail("{} holds nothing to export", file);
}

void export_page(const ExportOptions& options, const std::vector<std::string>& files) {
    refuse_to_replace(options.html.viewer.baseline, options.output);
    server::Session session(open_for_viewer(options.input, options.html.viewer));
    const server::Query& start = session.opened().start;
    const auto shaped = session.shapes().most_exact(start.filter);
    const auto selection = shaped->select(start.filter);
    print_warnings(*selection, files.front());
    write_html(session, options.html, options.output);
    say_what_was_written(options.output, files, "html", selection->costs(start.metric).measure);
}

}  // namespace

int export_profile(const ExportOptions& options) {
    if (options.output.empty()) base::fail("--output is required: give -o FILE, or -o -");
    const Format& named = choose_format(options);
    const View* view = choose_view(named, options.view);
    render::ViewOptions view_options =
        parse_view_options(options.input, options.words, view && view->name == "timeline");
    view_options.flame.inverted |= options.view == "inverted";
    const std::vector<std::string>& files = view_options.files;
    refuse_to_replace(files, options.output);
    if (named.kind == Format::page) {
        export_page(options, files);
        return 0;
    }
    InputOptions wanted =
        input_for_view(options.input, view ? view->name : "", options.words.time_ordered);
    if (named.name == "massif") wanted.view_against_pooling = "--format massif";
    Input input =
        read_input(files, wanted, named.kind == Format::data ? Names::demangled : Names::labelled);
    const Format& format = suit_to_source(named, options, input.profile);
    if (format.needs == Needs::stacks) analysis::estimate_stacks(input.profile);
    if (format.name == "callgrind" && input.profile.run.is_counted) find_addresses(input);
    const analysis::Selection selection(input.profile, input.filter);

    print_warnings(selection, files.front());
    std::string& metric = view_options.metric;
    if (view) metric = view->choose_metric(selection, metric);
    if (format.name == "sarif") {
        view_options.source_root = find_source_root();
        if (metric.empty())
            metric = selection.find("errors")     ? "errors"
                     : selection.find("definite") ? "definite"
                                                  : "";
    }
    if (metric.empty() && !view) metric = selection.measures().front().name;
    const analysis::Measure& measure =
        selection.measure(metric.empty() ? selection.measures().front().name : metric);

    outlive_size_limit();
    OutputFile output(options.output);
    if (format.write) {
        format.write(selection, view_options, [&](std::string_view piece) { output.write(piece); });
    } else if (view) {
        output.write(view->csv(selection, view_options));
    }
    output.commit();
    say_what_was_written(options.output, files, format.name, measure);
    return 0;
}

}  // namespace sonde::cli
