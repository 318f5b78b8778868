#include "analysis/advice/facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "analysis/machine_use.h"

namespace sonde::analysis::advice {
namespace {

// A timer that ticks 100 times a second gives so many in a quarter of one.
constexpr double least_observations = 20;
// Chance seldom gives so many samples to what deserves a third of them.
constexpr double least_observations_of_finding = 8;
constexpr double shortest_run_ns = 50e6;
// Loading a C++ program takes 2 million.
constexpr double least_instructions = 5e6;

bool stands_for_time(const profile::Metric& metric) {
    constexpr std::array<std::string_view, 7> names = {
        "cpu", "samples", "cycles", "time", "task-clock", "weight", "instructions"};
    return metric.unit != "bytes" && std::ranges::any_of(names, [&](std::string_view name) {
               return metric.name.starts_with(name) && metric.name != "cpu-migrations";
           });
}

double count_observations(const Selection& selection, profile::MetricId metric) {
    const profile::Profile& profile = selection.profile();
    if (const Measure* samples = selection.find("samples"); samples && samples->decimals == 0) {
        return static_cast<double>(samples->total);
    }
    if (!profile.metrics[metric].is_sampled) return std::numeric_limits<double>::max();
    double count = 0;
    for (const profile::Sample& sample : profile.samples) {
        if (sample.metric == metric && selection.has(sample)) count += sample.count;
    }
    return count;
}

}  // namespace

Facts::Facts(const Selection& selected, const Origins& traced)
    : selection(selected), origins(traced), profile(selected.profile()), activities(traced) {
    find_time();
    if (selection.find("allocations") && !profile.import.has_only_snapshots &&
        !profile.heap_sites.empty()) {
        allocations = activities.spread(selection.costs("allocations"));
    } else if (!profile.run.tracks_heap || !selection.find("allocations")) {
        lack_of_heap = Lack::heap;
    }
    // Translation slows the program unevenly, so its waits and the kernel's counts are not its own.
    if (profile.run.is_counted || profile.run.is_checked) return;
    if (selection.find("blocked")) waits = activities.spread(selection.costs("blocked"));
    if (selection.filter().thread.empty() && !selection.filter().shape.drops_cost() &&
        profile.import.format.empty()) {
        for (const profile::Usage& whole : machine_use(selection, 1)) usage = whole;
    }
}

void Facts::find_time() {
    auto metric = std::ranges::find(profile.metrics, "cpu", &profile::Metric::name);
    if (metric == profile.metrics.end() && !profile.metrics.empty() &&
        (!profile.import.format.empty() || profile.run.is_counted) &&
        stands_for_time(profile.metrics.front())) {
        metric = profile.metrics.begin();
    }
    if (metric == profile.metrics.end()) {
        lack_of_time = Lack::cpu;
        return;
    }
    observations_ = count_observations(
        selection, static_cast<profile::MetricId>(metric - profile.metrics.begin()));
    const auto total = static_cast<double>(selection.total(metric->name));
    if (observations_ < least_observations || total <= 0 ||
        (metric->unit == "ns" && total < shortest_run_ns) ||
        (profile.run.is_counted && total < least_instructions)) {
        lack_of_time = Lack::samples;
        return;
    }
    time_costs = selection.costs(metric->name);
    time = activities.spread(time_costs);
}

bool Facts::matters(int64_t value, double least) const {
    const double fraction = share(value, time.measure.total);
    return fraction >= least && fraction * observations_ >= least_observations_of_finding;
}

double Facts::share_of_run(double nanoseconds) const {
    if (!usage && profile.import.clock != profile::Clock::nanoseconds) return 0;
    const profile::Time length = length_of(profile, selection.window());
    const auto run =
        usage ? static_cast<double>(usage->user_time) + static_cast<double>(usage->system_time)
              : static_cast<double>(length);
    return run < shortest_run_ns ? 0 : std::min(nanoseconds / run, 1.0);
}

Finding Facts::costing_time(Tally tally) const {
    return {.measure = time.measure,
            .cost = tally.value,
            .weight = share(tally.value, time.measure.total),
            .places = std::move(tally.places)};
}

Finding Facts::costing_allocations(Tally tally, double nanoseconds) const {
    return {.measure = allocations.measure,
            .cost = tally.value,
            .weight = share_of_run(static_cast<double>(tally.value) * nanoseconds),
            .places = std::move(tally.places)};
}

std::string Facts::describe_time(int64_t value) const {
    const std::string& name = time.measure.name;
    return fmt::format("{} of the {}", percent(share(value, time.measure.total)),
                       name == "cpu" ? "CPU time" : name);
}

Language Facts::language_of(const Finding& finding) const {
    if (finding.places.empty()) return Language::c;
    const OriginCost& place = finding.places.front();
    const std::string& file = profile.files[place.place.file];
    Language language =
        file.empty() || file.ends_with(".c") || file.ends_with(".h") ? Language::c : Language::cpp;
    for (const auto id : {place.place.function, place.callee.value_or(place.place.function)}) {
        const profile::Function& function = profile.functions[id];
        const std::string& name = function.name;
        const auto has = [&](std::string_view part) { return name.find(part) != name.npos; };
        // C++ names end in their parameters.
        const bool is_scoped_as_rust = function.symbol.starts_with("_ZN") && !has("(");
        if (file.ends_with(".rs") || function.symbol.starts_with("_R") || is_scoped_as_rust ||
            name.starts_with('<') || name.starts_with("alloc::") || has("std::collections::")) {
            return Language::rust;
        }
        if (has("::") || has("(")) language = Language::cpp;
    }
    return language;
}

OriginCost part_of(OriginCost place, double fraction) {
    place.value = part_of(place.value, fraction);
    place.callee_value = part_of(place.callee_value, fraction);
    return place;
}

std::string percent(double fraction) { return fmt::format("{:.0f}%", 100 * fraction); }

}  // namespace sonde::analysis::advice
