#include "cli/stat.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/error.h"
#include "capture/stat/stat.h"
#include "cli/console.h"
#include "cli/output_file.h"
#include "render/stat_view.h"

namespace sonde::cli {
namespace {

constexpr const char* default_events =
    "task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,branches,"
    "branch-misses";
constexpr const char* detailed_events =
    "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses";

void check_usage(const StatOptions& options) {
    if (options.run.command.empty() && options.run.pid == 0)
        base::fail("there is nothing to count. Give a command (sonde stat -- ./app) or -p PID");
    if (!options.run.command.empty() && options.run.pid != 0)
        base::fail("give either a command or -p, not both. To count for a while, use --duration.");
    if (options.runs > 1 && options.run.pid != 0)
        base::fail("-r repeats a command, so it cannot be used with -p.");
    if (options.runs > 1 && (options.run.no_wait || options.run.keep_running)) {
        base::fail("-r cannot be used with {}: one run would go on during the next.",
                   options.run.no_wait ? "--no-wait" : "--keep-running");
    }
}

std::vector<capture::EventKind> chosen_events(const StatOptions& options) {
    std::vector<std::string> lists = options.events;
    if (lists.empty()) lists.emplace_back(default_events);
    if (options.detailed) lists.emplace_back(detailed_events);
    return parse_event_lists(lists);
}

const char* absence_of(capture::EventCount::State state) {
    switch (state) {
        case capture::EventCount::State::not_counted:
            return "not counted";
        case capture::EventCount::State::unsupported:
            return "unsupported";
        case capture::EventCount::State::refused:
            return "not permitted";
        case capture::EventCount::State::counted:
            break;
    }
    return "";
}

render::StatRow event_row(const capture::EventFigures& figures) {
    return {.name = figures.event.name,
            .unit = figures.event.unit,
            .absence = absence_of(figures.count.state),
            .mean = figures.mean.value,
            .error = figures.mean.error,
            .values = figures.mean.values,
            .running_share = figures.count.running_share,
            .is_user_only = figures.count.is_user_only,
            .is_lower_bound = figures.count.is_lower_bound,
            .is_from_accounts = figures.count.is_from_accounts,
            .derived = figures.derived.value,
            .derived_unit = figures.derived.unit};
}

render::StatRow time_row(const char* name, const capture::Mean& mean, bool is_lower_bound) {
    return {.name = name,
            .unit = "ns",
            .mean = mean.value,
            .error = mean.error,
            .values = mean.values,
            .is_lower_bound = is_lower_bound};
}

render::StatReport stat_report(const capture::StatOutcome& outcome) {
    const capture::StatFigures& figures = outcome.figures;
    render::StatReport report{
        .command = outcome.command,
        .pid = outcome.pid,
        .runs = figures.elapsed.values.size(),
        .status = outcome.status,
        .times = {time_row("elapsed", figures.elapsed, false),
                  time_row("user", figures.user_time, figures.are_times_lower_bounds),
                  time_row("system", figures.system_time, figures.are_times_lower_bounds)},
        .warnings = outcome.warnings};
    std::ranges::transform(figures.events, std::back_inserter(report.events), event_row);
    return report;
}

}  // namespace

int stat(const StatOptions& options) {
    check_usage(options);
    const std::vector<capture::EventKind> events = chosen_events(options);
    capture::Options run = how_to_run(options.run);
    // Nothing may be printed beside the JSON.
    const bool holds_news = options.json && options.output.empty();
    std::vector<profile::Warning> news;
    run.say = [&](std::string_view line, bool is_vital) {
        if (!holds_news) return print_error(line);
        if (is_vital) news.push_back({"still-running", std::string(line)});
    };
    std::optional<OutputFile> file;
    if (!options.output.empty()) file.emplace(options.output);

    const capture::StatOutcome outcome = capture::count_events(run, events, options.runs);
    render::StatReport report = stat_report(outcome);
    report.warnings.insert(report.warnings.end(), news.begin(), news.end());
    const std::string text =
        options.json
            ? render::stat_json(report)
            : render::stat_view(report, file ? render::Terminal() : terminal_of(STDERR_FILENO));
    try {
        if (file) {
            file->write(text);
            file->commit();
        } else {
            print_note(options.json ? text : '\n' + text);
        }
    } catch (const base::Error& error) {
        print_note(text);
        throw base::Error(error.what(), base::status_recording_failed);
    }
    if (outcome.should_die_of_sigint) raise(SIGINT);
    return outcome.status;
}

}  // namespace sonde::cli
