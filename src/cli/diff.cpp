#include "cli/diff.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <csignal>

#include "base/error.h"
#include "base/spelling.h"
#include "cli/console.h"
#include "cli/diff_runs.h"
#include "cli/diff_trials.h"
#include "cli/input_files.h"
#include "cli/output_file.h"
#include "render/diff_views.h"
#include "render/diff_words.h"
#include "render/heading.h"

namespace sonde::cli {
namespace {

using analysis::BySide;
using analysis::Side;
using FilesBySide = BySide<std::vector<std::string>>;

constexpr int status_limit_exceeded = 1;

struct DiffFormat {
    std::string_view name;
    std::string_view ending;
    void (*write)(const render::DiffReport&, const render::Sink&);  // Null for the page.
    Needs needs = Needs::costs;
};

constexpr auto diff_formats = std::to_array<DiffFormat>({
    {"text", ".txt", render::write_diff_text},
    {"json", ".json", render::write_diff_json},
    {"markdown", ".md", render::write_diff_markdown},
    {"csv", ".csv", render::write_diff_csv},
    {"folded", ".folded", render::write_diff_folded, Needs::stacks},
    {"flame", ".svg", render::write_diff_flame, Needs::stacks},
    {"html", ".html", nullptr},
});

const DiffFormat& choose_diff_format(const DiffOptions& options) {
    const bool is_to_file = !options.output.empty() && options.output != "-";
    if (options.json && !is_to_file && !options.format.empty() && options.format != "json") {
        base::fail("--json and --format {} cannot both go to standard output: give -o FILE",
                   options.format);
    }
    std::string known;
    for (const DiffFormat& format : diff_formats) {
        if (options.format.empty() ? options.output.ends_with(format.ending)
                                   : options.format == format.name) {
            return format;
        }
        known += fmt::format("{}{} ({})", known.empty() ? "" : ", ", format.name, format.ending);
    }
    if (!options.format.empty()) {
        base::fail("a comparison has no format '{}'.{}\nThere are: {}.", options.format,
                   base::suggest(options.format, diff_format_names()), known);
    }
    if (is_to_file && !options.json) {
        base::fail("the name '{}' does not tell the format. Give --format: {}.", options.output,
                   known);
    }
    return diff_formats[options.json ? 1 : 0];
}

// As a fraction.
std::optional<double> parse_growth_limit(const std::string& word) {
    if (word.empty()) return std::nullopt;
    std::string_view text = word;
    if (text.ends_with('%')) text.remove_suffix(1);
    if (text.starts_with('+')) text.remove_prefix(1);
    double percent = -1;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, percent).ptr != end || !std::isfinite(percent) ||
        std::signbit(percent)) {
        base::fail("--fail-above takes a percentage from 0 up, such as 5%, not '{}'", word);
    }
    return percent / 100;
}

FilesBySide name_sides(const DiffOptions& options) {
    const std::vector<std::string>& files = options.input.files;
    FilesBySide words{{options.old_files, options.new_files}};
    size_t next = 0;
    for (const Side side : analysis::both_sides) {
        if (words[side].empty() && next < files.size()) words[side] = {files[next++]};
    }
    if (next < files.size() || words[Side::before].empty() || words[Side::after].empty()) {
        base::fail(
            "diff takes two files, OLD and NEW. For several runs a side, give directories, "
            "wildcards in quotes, or --old FILE... --new FILE...");
    }
    return words;
}

FilesBySide find_side_files(const FilesBySide& words, const std::string& output) {
    FilesBySide files;
    ptrdiff_t standard_inputs = 0;
    for (const Side side : analysis::both_sides) {
        files[side] = expand_files(words[side]);
        refuse_to_replace(files[side], output);
        standard_inputs += std::ranges::count(files[side], "-");
    }
    if (standard_inputs > 1) base::fail("standard input can be read only once");
    return files;
}

void refuse_to_judge(const std::vector<profile::Warning>& flaws) {
    if (flaws.empty()) return;
    render::Page others(terminal_of(STDERR_FILENO));
    others.warnings(std::span(flaws).subspan(1));
    print_note(others.text());
    const profile::Warning& first = flaws.front();
    base::fail("--fail-above cannot judge these runs: {}{}{}", first.text,
               first.remedy.empty() ? "" : " ", first.remedy);
}

// What a file, or output for programs, would keep from whoever reads the log.
void print_diff_notes(const render::DiffReport& report, const DiffOptions& options,
                      const DiffFormat& format) {
    render::Page notes(terminal_of(STDERR_FILENO));
    notes.warnings(report.warnings);
    if (!options.output.empty() && options.output != "-") {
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
    const bool is_to_file = !options.output.empty() && options.output != "-";
    if (!is_to_file && format.name == "text") {
        report.options.terminal = terminal_of(STDOUT_FILENO);
        return format.write(report, print_paged);
    }
    std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then fails a write, like a full disk.
    if (format.write) {
        OutputFile output(is_to_file ? options.output : "-");
        format.write(report, [&](std::string_view piece) { output.write(piece); });
        output.commit();
    } else {
        write_diff_page(files, options);
    }
    if (options.json && format.name != "json") render::write_diff_json(report, print);
    if (is_to_file || format.name != "json") print_diff_notes(report, options, format);
}

}  // namespace

Words diff_format_names() { return names_in(diff_formats); }

int diff(const DiffOptions& options) {
    const DiffFormat& format = choose_diff_format(options);
    const std::optional<double> limit = parse_growth_limit(options.fail_above);
    if (options.words.inverted && format.needs != Needs::stacks) {
        base::fail("--inverted is for --format flame and folded, not {}", format.name);
    }
    const FilesBySide words = name_sides(options);
    const FilesBySide files = find_side_files(words, options.output);
    format.write ? options.html.refuse_for(format.name) : check_diff_page(files);
    InputOptions input = options.input;
    input.files = files[Side::after];
    const render::ViewOptions view =
        parse_view_options(input, options.words, /*has_timeline=*/false);

    LoadedRuns runs = load_runs(files, input, format.needs);
    const auto comparison = analysis::compare(std::move(runs.trials), input.filter.shape.group);
    analysis::Doubts doubts = analysis::find_doubts(comparison);
    if (limit) refuse_to_judge(doubts.flaws);
    doubts.warnings.insert(doubts.warnings.begin(), doubts.flaws.begin(), doubts.flaws.end());
    std::optional<analysis::Gate> gate;
    if (limit) gate = analysis::judge_growth(comparison.total, *limit);

    const auto source = [&](Side side) { return fmt::to_string(fmt::join(words[side], " ")); };
    write_diff({comparison,
                {{source(Side::before), source(Side::after)}},
                runs.filter,
                std::move(doubts.warnings),
                gate,
                view},
               files, options, format);
    return gate && !gate->has_passed ? status_limit_exceeded : 0;
}

}  // namespace sonde::cli
