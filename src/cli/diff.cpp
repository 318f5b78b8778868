#include "cli/diff.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "cli/console.h"
#include "cli/diff_output.h"
#include "cli/diff_runs.h"
#include "cli/diff_trials.h"
#include "cli/input_files.h"
#include "cli/output_file.h"
#include "render/diff_views.h"
#include "render/heading.h"

namespace sonde::cli {
namespace {

using analysis::Side;

constexpr int status_limit_exceeded = 1;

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

}  // namespace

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
