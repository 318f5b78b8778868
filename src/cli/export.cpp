#include "cli/export.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "analysis/selection.h"
#include "analysis/warnings.h"
#include "base/error.h"
#include "cli/console.h"
#include "cli/output_file.h"
#include "render/flame.h"
#include "render/folded.h"

namespace sonde::cli {
namespace {

struct Format {
    std::string_view name;
    std::string_view ending;
    void (*write)(const analysis::Selection&, const analysis::Costs&, const render::Sink&);
};

constexpr auto formats = std::to_array<Format>({
    {"flame", ".svg", render::write_flame},
    {"folded", ".folded", render::write_folded},
});

const Format& choose_format(const ExportOptions& options) {
    std::string known;
    for (const Format& format : formats) {
        if (options.format.empty() ? options.output.ends_with(format.ending)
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

}  // namespace

int export_profile(const ExportOptions& options) {
    const Format& format = choose_format(options);
    const std::vector<std::string> files = input_files(options.input);
    refuse_to_replace_input(files, options.output);
    const profile::Profile profile = load(files);
    const analysis::Selection selection(profile, options.input.filter);
    const analysis::Costs costs = selection.costs(options.input.metric);

    render::Page notes(terminal_of(STDERR_FILENO));
    notes.warnings(analysis::warnings(selection));
    print_note(notes.text());
    if (selection.measures().empty()) base::fail("{} holds nothing to export", files.front());

    std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then fails a write, like a full disk.
    OutputFile output(options.output);
    format.write(selection, costs, [&](std::string_view piece) { output.write(piece); });
    output.commit();

    print_note(render::printable(
                   fmt::format("Wrote {} from {}: format {}, metric {} ({}).",
                               options.output == "-" ? "standard output" : options.output,
                               render::format_command(files), format.name, costs.measure.name,
                               render::format_value(costs.measure.total, costs.measure))) +
               '\n');
    return 0;
}

}  // namespace sonde::cli
