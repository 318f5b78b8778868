#include "analysis/counts/count_warnings.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/arithmetic.h"
#include "analysis/counts/count_costs.h"
#include "base/text.h"

namespace sonde::analysis {
namespace {

using profile::Time;

void check_budget(const profile::Profile& profile, std::vector<profile::Warning>& warnings) {
    constexpr std::string_view id = "context-budget";
    const auto is_told = [&](const profile::Warning& warning) {
        return warning.id == id || warning.id == "filtered-leftovers";
    };
    if (!find_other_contexts(profile) || std::ranges::any_of(warnings, is_told)) return;
    const double part = share_of_other_contexts(profile);
    if (part == 0) return;
    warnings.push_back(
        {std::string(id),
         fmt::format("there were too many calling contexts to keep, so trees and flame graphs have "
                     "{:.1f}% of the instructions in [other contexts].",
                     100 * part),
         "Functions, lines and calls are still exact. --only counts a part of the program."});
}

// An earlier warning, as of a name that no function has, gives the cause better.
void check_emptiness(const profile::Profile& profile, std::vector<profile::Warning>& warnings) {
    if (std::ranges::any_of(profile.samples, &profile::Sample::value) || !warnings.empty()) return;
    warnings.push_back(
        {"nothing-counted", "nothing was counted.",
         profile.run.only.empty()
             ? "With --instr-atstart no or --collect-atstart no, the program must start the "
               "counting itself: see sonde_count_start() and sonde_count_toggle() in sonde.h."
             : "No function that --only names was called while counting was on."});
}

std::vector<Time> collection_times(const profile::Profile& profile) {
    std::vector<Time> times;
    for (const profile::Sample& sample : profile.samples) {
        if (times.empty() || times.back() != sample.time) times.push_back(sample.time);
    }
    std::ranges::sort(times);
    times.erase(std::unique(times.begin(), times.end()), times.end());
    return times;
}

// Counts are dated when they are collected, so only a mark cuts them exactly.
void check_window(const Selection& selection, std::vector<profile::Warning>& warnings) {
    const profile::Profile& profile = selection.profile();
    const Window& window = selection.window();
    const auto is_exact = [&](Time time) {
        return time <= 0 || time >= profile.run.duration ||
               std::ranges::count(profile.marks, time, &profile::Mark::time) > 0;
    };
    if (is_exact(window.from) && is_exact(window.to)) return;
    const std::vector<Time> times = collection_times(profile);
    const auto collected_by = [&](Time time) {
        const auto next = std::ranges::upper_bound(times, time);
        return next == times.begin() ? 0 : next[-1];
    };
    const Time from = collected_by(window.from);
    const Time to = collected_by(window.to);
    warnings.push_back(
        {"coarse-times",
         from == to ? "counts are dated when they are collected, and none were in this stretch."
                    : fmt::format("counts are dated when they are collected, so these are from {} "
                                  "to {}.",
                                  base::format_duration(static_cast<double>(from)),
                                  base::format_duration(static_cast<double>(to))),
         "A mark cuts them exactly: see sonde_mark() in sonde.h."});
}

}  // namespace

double share_of_other_contexts(const profile::Profile& profile) {
    const auto label = find_other_contexts(profile);
    int64_t part = 0;
    int64_t whole = 0;
    for (const profile::Sample& sample : profile.samples) {
        if (sample.metric != profile::MetricId{} || sample.stack == profile::StackId::empty)
            continue;
        add(whole, sample.value);
        if (profile.lines_of(profile.stacks[sample.stack].frame).front().function == label) {
            add(part, sample.value);
        }
    }
    return share(part, whole);
}

void check_counts(const Selection& selection, std::vector<profile::Warning>& warnings) {
    if (!selection.profile().run.is_counted) return;
    check_emptiness(selection.profile(), warnings);
    check_budget(selection.profile(), warnings);
    check_window(selection, warnings);
}

}  // namespace sonde::analysis
