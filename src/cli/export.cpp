#include "cli/export.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "analysis/selection.h"
#include "analysis/warnings.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/output_file.h"
#include "render/flame.h"
#include "render/folded.h"
#include "render/massif.h"

namespace sonde::cli {
namespace {

enum class Kind { flame, folded, massif, csv };

struct Format {
    Kind kind{};
    std::string_view name;
    std::string_view ending;
};

constexpr auto formats = std::to_array<Format>({
    {Kind::flame, "flame", ".svg"},
    {Kind::folded, "folded", ".folded"},
    {Kind::massif, "massif", ".massif"},
    {Kind::csv, "csv", ".csv"},
});

bool is_named_for(const Format& format, const std::string& path) {
    return path.ends_with(format.ending) ||
           (format.kind == Kind::massif && base::file_name(path).starts_with("massif.out"));
}

const Format& choose_format(const ExportOptions& options) {
    std::string known;
    for (const Format& format : formats) {
        if (options.format.empty() ? is_named_for(format, options.output)
                                   : options.format == format.name) {
            return format;
        }
        known += fmt::format("{}{} ({})", known.empty() ? "" : ", ", format.name, format.ending);
    }
    if (!options.format.empty()) {
        base::fail("there is no format '{}'. There are: {}.", options.format, known);
    }
    base::fail("the name '{}' does not tell the format. Give --format: {}.", options.output, known);
}

void refuse_to_replace_input(const std::vector<std::string>& files, const std::string& output) {
    for (const std::string& file : files) {
        std::error_code missing;
        if (output != "-" && std::filesystem::equivalent(file, output, missing)) {
            base::fail("{} is the recording itself. Give -o another name.", output);
        }
    }
}

// The view that a format writes, if it writes one.
const View* choose_view(const Format& format, const std::string& name) {
    if (format.kind == Kind::csv) return &find_csv_view(name.empty() ? "flat" : name);
    if (format.kind == Kind::massif && (name.empty() || name == "timeline")) {
        return &find_view("timeline");
    }
    if (!name.empty()) base::fail("--view is for --format csv, not {}", format.name);
    return nullptr;
}

void write(const Format& format, const View* view, const analysis::Selection& selection,
           const render::ViewOptions& options, const render::Sink& sink) {
    switch (format.kind) {
        case Kind::flame:
            return render::write_flame(selection, selection.costs(options.metric), sink);
        case Kind::folded:
            return render::write_folded(selection, selection.costs(options.metric), sink);
        case Kind::massif:
            return render::write_massif(selection, options, sink);
        case Kind::csv:
            return sink(view->csv(selection, options));
    }
}

}  // namespace

int export_profile(const ExportOptions& options) {
    const Format& format = choose_format(options);
    const View* view = choose_view(format, options.view);
    render::ViewOptions view_options =
        parse_view_options(options.input, options.words, view && view->name == "timeline");
    const std::vector<std::string>& files = view_options.files;
    refuse_to_replace_input(files, options.output);
    const Input input = read_input(files, options.input,
                                   format.kind == Kind::flame ? Names::labelled : Names::demangled);
    const analysis::Selection selection(input.profile, input.filter);

    render::Page notes(terminal_of(STDERR_FILENO));
    notes.warnings(analysis::warnings(selection));
    print_note(notes.text());
    if (selection.measures().empty()) base::fail("{} holds nothing to export", files.front());
    std::string& metric = view_options.metric;
    if (metric.empty() && view) metric = view->default_metric;
    if (metric.empty()) metric = selection.measures().front().name;
    const analysis::Measure& measure = selection.measure(metric);

    std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then fails a write, like a full disk.
    OutputFile output(options.output);
    write(format, view, selection, view_options,
          [&](std::string_view piece) { output.write(piece); });
    output.commit();

    print_note(
        render::printable(fmt::format("Wrote {} from {}: format {}, metric {} ({}{}).",
                                      options.output == "-" ? "standard output" : options.output,
                                      render::format_command(files), format.name, measure.name,
                                      render::format_value(measure.total, measure),
                                      measure.is_estimate ? ", estimated" : "")) +
        '\n');
    return 0;
}

}  // namespace sonde::cli
