#include "analysis/diff/doubts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace sonde::analysis {
namespace {

using TrialSpan = std::span<const Trial>;

std::string trial_label(const Trial& trial) {
    return fmt::format("{} ({})", trial.name, side_name(trial.side));
}

bool has_like_metric(const Trial& trial, const Measure& wanted) {
    return std::ranges::any_of(trial.measures, [&](const Measure& measure) {
        return measure.unit == wanted.unit && is_same_metric(measure.name, wanted.name);
    });
}

std::vector<std::string_view> shared_metrics(TrialSpan trials) {
    std::vector<std::string_view> names;
    for (const Measure& measure : trials.front().measures) {
        if (std::ranges::all_of(trials,
                                [&](auto& each) { return has_like_metric(each, measure); })) {
            names.emplace_back(measure.name);
        }
    }
    return names;
}

profile::Warning describe_unlike_metrics(TrialSpan trials, const Trial& other) {
    const auto describe = [](const Trial& trial) {
        const Measure& measure = trial.costs.measure;
        return fmt::format("{} measures '{}' ({})", trial_label(trial), measure.name, measure.unit);
    };
    const auto shared = shared_metrics(trials);
    return {"unlike-metrics", fmt::format("{}, but {}.", describe(trials.front()), describe(other)),
            shared.empty() ? "They have no metric in common: measure both in the same way."
                           : fmt::format("Choose one that they share with --metric: {}.",
                                         fmt::join(shared, ", "))};
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

enum class Bearing : uint8_t { none, warning, flaw };

// What one run's warning means for the metric that is compared.
Bearing bearing_of(std::string_view id, const Trial& trial) {
    const auto only_if = [](bool applies, Bearing bearing) {
        return applies ? bearing : Bearing::none;
    };
    if (is_one_of(id, {"incomplete-recording", "damaged-recording", "cut-file", "missing-parts",
                       "lost-events", "missed-hits", "not-counted", "only-not-found",
                       "translator-failed"})) {
        return Bearing::flaw;
    }
    // Those contexts may or may not be among what the filter asks for.
    if (id == "filtered-leftovers") return trial.is_filtered ? Bearing::flaw : Bearing::warning;
    if (id == "heap-not-visible") return only_if(trial.is_of_heap, Bearing::flaw);
    if (id == "cpu-not-sampled") return only_if(!trial.is_of_heap, Bearing::flaw);
    if (id == "waits-not-visible") {
        return only_if(is_one_of(trial.costs.measure.name, {"wall", "blocked"}), Bearing::flaw);
    }
    if (is_one_of(id, {"unexplained-memory", "nothing-at-peak"}))
        return only_if(trial.is_of_heap, Bearing::warning);
    if (is_one_of(id, {"few-samples", "short-lived-threads"})) {
        return only_if(!trial.is_of_heap, Bearing::warning);
    }
    // A difference of samplers has a warning of its own.
    return only_if(id != "timer-sampler", Bearing::warning);
}

// No leaks, no allocations or no page faults is a result. No CPU time is a lack of one.
bool has_measured_nothing(const Trial& trial) {
    const Measure& measure = trial.costs.measure;
    if (measure.total != 0) return false;
    const bool has_anything =
        std::ranges::any_of(trial.measures, [](const Measure& each) { return each.total != 0; });
    // What a filter keeps can be large, and yet hold nothing at the whole process's peak.
    const bool is_at_peak = is_one_of(measure.name, {"peak", "mapped"});
    if (trial.is_of_heap) {
        return measure.is_estimate || (trial.is_filtered && (!has_anything || is_at_peak));
    }
    return !has_anything || measure.name == trial.measures.front().name ||
           is_one_of(measure.name, {"cpu", "samples", "wall"});
}

void check_trial(const Trial& trial, const Comparison& comparison, Doubts& doubts) {
    const std::string label = trial_label(trial);
    const auto add_flaw = [&](const char* id, const std::string& text, std::string remedy) {
        doubts.flaws.push_back({id, fmt::format("{}: {}", label, text), std::move(remedy)});
    };
    const size_t earlier_flaws = doubts.flaws.size();
    for (const profile::Warning& warning : trial.warnings) {
        if (bearing_of(warning.id, trial) != Bearing::flaw) continue;
        add_flaw(warning.id.c_str(), warning.text, warning.remedy);
    }
    if (!trial.profile.complete && doubts.flaws.size() == earlier_flaws) {
        add_flaw("incomplete-recording", "the file is incomplete.", "Record again.");
    }
    const std::string& metric = trial.costs.measure.name;
    if (std::ranges::count(leak_metrics, metric) > 0) {
        for (const profile::Process& process : trial.profile.processes) {
            if (process.why_not_scanned.empty()) continue;
            add_flaw("not-scanned",
                     fmt::format("{} was not scanned for leaks: {}.", process.name,
                                 process.why_not_scanned),
                     "Compare --metric unfreed instead.");
        }
    }
    // Growth from nothing fails any gate, so an empty OLD hides no fault.
    const bool is_outgrown = trial.side == Side::before && comparison.total.before == 0 &&
                             comparison.total.after > 0 && !trial.is_filtered;
    if (has_measured_nothing(trial) && !is_outgrown) {
        add_flaw("nothing-measured",
                 fmt::format(fmt::runtime(trial.is_filtered ? "the filter leaves nothing of '{}'."
                                                            : "nothing of '{}' was measured."),
                             metric),
                 trial.is_filtered ? "Check the filter with `sonde report`."
                                   : "Give the program more work.");
    }
}

// The runs' other warnings, each kind once.
void relay_warnings(TrialSpan trials, Doubts& doubts) {
    std::vector<std::string_view> told;
    for (auto trial = trials.rbegin(); trial != trials.rend(); ++trial) {
        const auto told_before = static_cast<ptrdiff_t>(told.size());
        for (const profile::Warning& warning : trial->warnings) {
            if (bearing_of(warning.id, *trial) != Bearing::warning ||
                std::count(told.begin(), told.begin() + told_before, warning.id) > 0) {
                continue;
            }
            told.emplace_back(warning.id);
            doubts.warnings.push_back({warning.id,
                                       fmt::format("{}: {}", trial_label(*trial), warning.text),
                                       warning.remedy});
        }
    }
}

// Such as "a.sonde (OLD) has X, but b.sonde (NEW) has Y.", or empty if the runs agree. `describe`
// gives nothing for a run that does not know.
template <class Describe>
std::string find_difference(TrialSpan trials, Describe describe) {
    const Trial* first = nullptr;
    for (const Trial& trial : trials) {
        const std::string text = describe(trial);
        if (text.empty()) continue;
        if (!first) first = &trial;
        if (describe(*first) == text) continue;
        return fmt::format("{} {}, but {} {}.", trial_label(*first), describe(*first),
                           trial_label(trial), text);
    }
    return "";
}

std::string describe_run_ending(const Trial& trial) {
    const auto& status = trial.profile.run.status;
    if (!trial.profile.complete) return "";
    if (!status) {
        return trial.profile.import.format.empty() ? "stops before the program's end" : "";
    }
    return status->signal != 0 ? fmt::format("was ended by signal {}", status->signal)
                               : fmt::format("ended with status {}", status->code);
}

std::string describe_crashes(const Trial& trial) {
    if (!trial.profile.import.format.empty()) return "";
    const auto count = std::ranges::count(trial.profile.errors, "crash", &profile::Error::kind);
    return count == 0 ? "has no crash"
                      : fmt::format("has {} crashed process{}", count, count == 1 ? "" : "es");
}

// The runs of one side are averaged, so the processes of one run must not pass for them.
void check_programs(TrialSpan trials, Doubts& doubts) {
    for (const Side side : both_sides) {
        std::string text = find_difference(trials, [&](const Trial& trial) -> std::string {
            const auto& command = trial.profile.run.command;
            if (trial.side != side || command.empty()) return "";
            return fmt::format("ran {}", base::file_name(command.front()));
        });
        if (text.empty()) continue;
        doubts.flaws.push_back({"different-programs", std::move(text),
                                "A side's runs are averaged: give it runs of one program."});
    }
}

void check_endings(TrialSpan trials, Doubts& doubts) {
    const char* remedy = "A run that stops early costs less. Compare runs that do the same work.";
    const auto start = [](const Trial& trial) -> std::string {
        return trial.profile.run.begin == 0 ? "is whole" : "lacks the first parts of its run";
    };
    if (std::string text = find_difference(trials, start); !text.empty()) {
        doubts.flaws.push_back({"missing-parts", std::move(text), "Give every part of the run."});
    }
    const auto pauses = [](const Trial& trial) -> std::string {
        return trial.profile.run.paused == 0 ? "was never paused" : "was paused or delayed";
    };
    if (std::string text = find_difference(trials, pauses); !text.empty()) {
        doubts.flaws.push_back({"different-pauses", std::move(text), "Record both alike."});
    }
    if (std::string text = find_difference(trials, describe_run_ending); !text.empty()) {
        doubts.flaws.push_back({"different-status", std::move(text), remedy});
        return;
    }
    if (std::string text = find_difference(trials, describe_crashes); !text.empty()) {
        doubts.flaws.push_back({"different-status", std::move(text), remedy});
        return;
    }
    const auto failed = std::ranges::find_if(trials, [](const Trial& trial) {
        return trial.profile.run.status && trial.profile.run.status->shell_code() != 0;
    });
    if (failed == trials.end()) return;
    // Other tools' files do not say how the program ended, so it may have done better there.
    const bool all_failed = std::ranges::all_of(
        trials, [](auto& trial) { return trial.profile.run.status.has_value(); });
    (all_failed ? doubts.warnings : doubts.flaws)
        .push_back({"failed-run",
                    fmt::format("{} {}.", all_failed ? "every run" : trial_label(*failed),
                                describe_run_ending(*failed)),
                    remedy});
}

void check_conditions(TrialSpan trials, Doubts& doubts) {
    const auto compare_by = [&](const char* id, const char* remedy, auto describe) {
        std::string text = find_difference(
            trials, [&](const Trial& trial) -> std::string { return describe(trial.profile.run); });
        if (!text.empty()) doubts.warnings.push_back({id, std::move(text), remedy});
    };
    const auto unless_empty = [](const char* words, const std::string& value) {
        return value.empty() ? "" : words + value;
    };
    compare_by("different-cpu", "Times, and the code that libraries choose, follow the CPU.",
               [&](auto& run) { return unless_empty("ran on ", run.cpu_model); });
    compare_by("different-caches", "Simulate the same caches in both.",
               [&](auto& run) { return unless_empty("simulates the caches ", run.caches); });
    compare_by("different-checks", "Check both with the same --undef-value-errors.", [](auto& run) {
        return !run.is_checked          ? ""
               : run.checks_definedness ? "checks uninitialised values"
                                        : "checks only addresses";
    });
    std::string formats = find_difference(trials, [](const Trial& trial) {
        const std::string& format = trial.profile.import.format;
        return format.empty() ? "is a recording" : fmt::format("is a {} file", format);
    });
    if (!formats.empty()) {
        doubts.warnings.push_back(
            {"different-formats", std::move(formats),
             "Tools name inlined code differently, so a function can seem new or gone."});
    }
    if (trials.front().is_of_heap) {
        compare_by("different-heap-sampling", "Record both with the same --heap-sample.",
                   [](auto& run) {
                       const auto interval = static_cast<double>(run.heap_sample);
                       return interval == 0 ? "has every allocation"
                                            : "samples one in " + base::format_bytes(interval);
                   });
    } else {
        compare_by("different-sampler", "Record both with the same --sampler.",
                   [&](auto& run) { return unless_empty("was sampled by ", run.sampler); });
        compare_by("different-frequency", "Record both with the same -F.", [](auto& run) {
            return run.frequency == 0 ? "" : fmt::format("was sampled at {} Hz", run.frequency);
        });
        compare_by("different-sources", "Tracking the heap slows allocation: record both alike.",
                   [](auto& run) {
                       return run.sampler.empty() ? ""
                              : run.tracks_heap   ? "tracked the heap too"
                                                  : "did not track the heap";
                   });
    }
}

void check_counting(TrialSpan trials, Doubts& doubts) {
    std::string scope = find_difference(trials, [](const Trial& trial) -> std::string {
        std::vector<std::string> only = trial.profile.run.only;
        std::ranges::sort(only);
        if (!trial.profile.run.is_counted) return "";
        return only.empty() ? "counts everything"
                            : fmt::format("counts only inside {}", fmt::join(only, " or "));
    });
    if (!scope.empty()) {
        doubts.flaws.push_back({"different-only", std::move(scope), "Count both alike."});
    }
    std::string tools = find_difference(trials, [](const Trial& trial) -> std::string {
        if (!trial.profile.import.format.empty()) return "";
        return trial.profile.run.is_counted ? "was counted" : "was sampled";
    });
    if (!tools.empty()) {
        doubts.flaws.push_back({"different-tools", std::move(tools), "Measure both alike."});
    }
    const Trial& first = trials.front();
    if (first.profile.run.is_counted && first.costs.measure.unit == "ns" && trials.size() == 2) {
        doubts.warnings.push_back(
            {"unknown-noise",
             "times differ from run to run, and one run a side cannot show how much.",
             "Count each side three times or more, or compare --metric instructions."});
    }
}

// A comparison of leaks alone would pass over new errors in silence.
void check_errors(TrialSpan trials, Doubts& doubts) {
    if (trials.front().costs.measure.name == "errors") return;
    std::string text = find_difference(trials, [](const Trial& trial) -> std::string {
        const auto errors = std::ranges::find(trial.measures, "errors", &Measure::name);
        if (!trial.profile.run.is_checked || errors == trial.measures.end()) return "";
        return fmt::format("made {} error{}", base::format_count(errors->total),
                           errors->total == 1 ? "" : "s");
    });
    if (text.empty()) return;
    doubts.warnings.push_back(
        {"different-errors", std::move(text), "--metric errors compares those."});
}

void check_pairing(const Comparison& comparison, Doubts& doubts) {
    constexpr double least_share = 0.01;
    for (const auto cause : {UnpairedSet::stripped, UnpairedSet::namesakes}) {
        Change sum;
        for (size_t i = 0; i < comparison.unpaired.size(); ++i) {
            if (comparison.pairing.unpaired[i].cause != cause) continue;
            sum.before += comparison.unpaired[i].before;
            sum.after += comparison.unpaired[i].after;
        }
        const auto part = [](double value, double whole) { return whole > 0 ? value / whole : 0; };
        const double before = part(sum.before, comparison.total.before);
        const double after = part(sum.after, comparison.total.after);
        if (std::max(before, after) < least_share) continue;
        const bool is_stripped = cause == UnpairedSet::stripped;
        doubts.warnings.push_back(
            {"unpaired-functions",
             fmt::format("{:.0f}% of OLD and {:.0f}% of NEW could not be paired: it is in {}.",
                         100 * before, 100 * after,
                         is_stripped ? "stripped code that is not known to be of one build"
                                     : "functions of one name that only one side tells apart"),
             is_stripped ? "Keep the symbols, or give --debug-dir."
                         : "Compare files of one format, from builds with the same -g."});
    }
}

}  // namespace

// Tools name one thing differently, so other names with one unit are only a flaw. But where the
// files do share a metric, that is what was meant.
void require_like_units(std::span<const Trial> trials) {
    const Measure& first = trials.front().costs.measure;
    for (const Trial& trial : trials) {
        const Measure& measure = trial.costs.measure;
        if (measure.unit == first.unit &&
            (is_same_metric(measure.name, first.name) || shared_metrics(trials).empty())) {
            continue;
        }
        const profile::Warning why = describe_unlike_metrics(trials, trial);
        base::fail("cannot compare unlike {}: {} {}",
                   measure.unit == first.unit ? "metrics" : "units", why.text, why.remedy);
    }
}

Doubts find_doubts(const Comparison& comparison) {
    const TrialSpan trials = comparison.trials;
    Doubts doubts;
    const auto unlike = std::ranges::find_if(trials, [&](const Trial& trial) {
        return !is_same_metric(trial.costs.measure.name, trials.front().costs.measure.name);
    });
    if (unlike != trials.end()) doubts.flaws.push_back(describe_unlike_metrics(trials, *unlike));
    for (const Trial& trial : trials) check_trial(trial, comparison, doubts);
    check_programs(trials, doubts);
    check_endings(trials, doubts);
    check_conditions(trials, doubts);
    check_counting(trials, doubts);
    check_errors(trials, doubts);
    check_pairing(comparison, doubts);
    relay_warnings(trials, doubts);
    return doubts;
}

Gate judge_growth(const Change& total, double limit) {
    // Growth of exactly 0.3% must not exceed the double that is nearest to 0.3%.
    constexpr double rounding = 1 + 1e-12;
    const double allowed = std::abs(total.before) * limit * rounding;
    return {limit, total.growth() <= allowed, std::abs(total.growth() - allowed) < total.noise};
}

}  // namespace sonde::analysis
