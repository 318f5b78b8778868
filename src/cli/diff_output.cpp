#include "cli/diff_output.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/spelling.h"
#include "cli/console.h"
#include "cli/diff_runs.h"
#include "cli/output_file.h"
#include "render/diff_words.h"

namespace sonde::cli {
namespace {

using analysis::Side;

constexpr auto diff_formats = std::to_array<DiffFormat>({
    {"text", ".txt", render::write_diff_text},
    {"json", ".json", render::write_diff_json},
    {"markdown", ".md", render::write_diff_markdown},
    {"csv", ".csv", render::write_diff_csv},
    {"folded", ".folded", render::write_diff_folded, Needs::stacks},
    {"flame", ".svg", render::write_diff_flame, Needs::stacks},
    {"html", ".html", nullptr},
});

bool is_to_file(const DiffOptions& options) {
    return !options.output.empty() && options.output != "-";
}

// What a file, or output for programs, would keep from whoever reads the log.
void print_diff_notes(const render::DiffReport& report, const DiffOptions& options,
                      const DiffFormat& format) {
    render::Page notes(terminal_of(STDERR_FILENO));
    notes.warnings(report.warnings);
    if (is_to_file(options)) {
        notes.paragraph({}, fmt::format("Wrote {}, format {}. {}.", options.output, format.name,
                                        render::describe_total_change(report)));
    }
    if (report.gate) {
        notes.paragraph({report.gate->has_passed ? "Passed: " : "Failed: "},
                        render::describe_verdict(report));
    }
    print_note(notes.text());
}

// The viewer reads the files for itself, since it shows every metric.
void write_diff_page(const FilesBySide& files, DiffOptions options) {
    options.input.files = files[Side::after];
    options.html.viewer.baseline = files[Side::before];
    server::Session session(open_for_viewer(options.input, options.html.viewer));
    write_html(session, options.html, options.output.empty() ? "-" : options.output);
}

}  // namespace

Words diff_format_names() { return names_in(diff_formats); }

const DiffFormat& choose_diff_format(const DiffOptions& options) {
    if (options.json && !is_to_file(options) && !options.format.empty() &&
        options.format != "json") {
        base::fail("--json and --format {} cannot both go to standard output: give -o FILE",
                   options.format);
    }
    for (const DiffFormat& format : diff_formats) {
        if (options.format.empty() ? options.output.ends_with(format.ending)
                                   : options.format == format.name) {
            return format;
        }
    }
    const std::string known = with_endings(diff_formats);
    if (!options.format.empty()) {
        base::fail("a comparison has no format '{}'.{}\nThere are: {}.", options.format,
                   base::suggest(options.format, diff_format_names()), known);
    }
    if (is_to_file(options) && !options.json) {
        base::fail("the name '{}' does not tell the format. Give --format: {}.", options.output,
                   known);
    }
    return diff_formats[options.json ? 1 : 0];
}

void check_diff_page(const FilesBySide& files) {
    for (const Side side : analysis::both_sides) {
        if (std::ranges::count(files[side], "-") == 0) continue;
        base::fail(
            "a comparison as a page cannot come from standard input. Name the file, or use "
            "`sonde export NEW --baseline OLD`.");
    }
    const size_t before = group_into_runs(files[Side::before]).size();
    const size_t after = group_into_runs(files[Side::after]).size();
    if (before == after) return;
    base::fail(
        "a page shows each side's sum, so it needs equally many runs on both, not {} and {}. The "
        "other formats compare any numbers of runs.",
        before, after);
}

void write_diff(render::DiffReport report, const FilesBySide& files, const DiffOptions& options,
                const DiffFormat& format) {
    if (!is_to_file(options) && format.name == "text") {
        report.options.terminal = terminal_of(STDOUT_FILENO);
        return format.write(report, print_paged);
    }
    outlive_size_limit();
    if (format.write) {
        OutputFile output(is_to_file(options) ? options.output : "-");
        format.write(report, [&](std::string_view piece) { output.write(piece); });
        output.commit();
    } else {
        write_diff_page(files, options);
    }
    if (options.json && format.name != "json") render::write_diff_json(report, print);
    if (is_to_file(options) || format.name != "json") print_diff_notes(report, options, format);
}

}  // namespace sonde::cli
