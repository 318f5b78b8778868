#include "capture/stat/figures.h"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "capture/clock.h"

namespace sonde::capture {
namespace {

using State = EventCount::State;

// The kernel splits time into user and system by its ticks, so a short run's split is rough.
constexpr double least_split_time = 100 * millisecond;

struct Ratio {
    uint64_t event = 0;
    uint64_t base = 0;
    double factor = 1;
    const char* unit = "";
};

constexpr auto hardware_ratios = std::to_array<Ratio>({
    {PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, 1, "insn per cycle"},
    {PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 100, "% of all branches"},
    {PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES, 100, "% of all cache refs"},
    {PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, PERF_COUNT_HW_CPU_CYCLES, 100,
     "% frontend cycles idle"},
    {PERF_COUNT_HW_STALLED_CYCLES_BACKEND, PERF_COUNT_HW_CPU_CYCLES, 100, "% backend cycles idle"},
});

// In the order of perf_hw_cache_id.
constexpr std::array cache_miss_units = {
    "% of all L1-dcache accesses",  "% of all L1-icache accesses",  "% of all LL-cache accesses",
    "% of all dTLB cache accesses", "% of all iTLB cache accesses", "% of all branch accesses",
    "% of all node accesses"};

std::optional<Ratio> ratio_for(const EventKind& event) {
    constexpr uint64_t miss = uint64_t{PERF_COUNT_HW_CACHE_RESULT_MISS} << 16;
    if (event.type == PERF_TYPE_HW_CACHE && (event.config & miss) != 0)
        return Ratio{event.config, event.config - miss, 100,
                     cache_miss_units.at(event.config & 0xff)};
    for (const Ratio& ratio : hardware_ratios) {
        if (event.type == PERF_TYPE_HARDWARE && event.config == ratio.event) return ratio;
    }
    return std::nullopt;
}

struct Scope {
    bool user = true;
    bool kernel = true;

    bool operator==(const Scope&) const = default;
};

Scope scope_of(const EventFigures& row) {
    return {!row.event.excludes_user, !row.event.excludes_kernel && !row.count.is_user_only};
}

double cpu_time_of(const StatFigures& figures) {
    for (const EventFigures& row : figures.events) {
        if (is_cpu_time(row.event) && row.count.state == State::counted && scope_of(row) == Scope())
            return row.mean.value;
    }
    return figures.user_time.value + figures.system_time.value;
}

DerivedFigure quotient(double value, double base, const char* unit) {
    return base > 0 ? DerivedFigure{value / base, unit} : DerivedFigure();
}

DerivedFigure derive_frequency(const EventFigures& cycles, const StatFigures& figures) {
    const Scope scope = scope_of(cycles);
    if (scope == Scope()) return quotient(cycles.mean.value, cpu_time_of(figures), "GHz");
    const double time = (scope.user ? figures.user_time : figures.system_time).value;
    return quotient(cycles.mean.value, time >= least_split_time ? time : 0, "GHz");
}

DerivedFigure derive(const EventFigures& row, const StatFigures& figures) {
    const EventKind& event = row.event;
    const double value = row.mean.value;
    if (row.count.state != State::counted) return {};
    if (is_cpu_time(event)) return quotient(value, figures.elapsed.value, "CPUs utilized");
    if (event.type == PERF_TYPE_HARDWARE && event.config == PERF_COUNT_HW_CPU_CYCLES)
        return derive_frequency(row, figures);
    if (const std::optional<Ratio> ratio = ratio_for(event)) {
        for (const EventFigures& base : figures.events) {
            if (base.event.type == event.type && base.event.config == ratio->base &&
                base.count.state == State::counted && scope_of(base) == scope_of(row)) {
                return quotient(ratio->factor * value, base.mean.value, ratio->unit);
            }
        }
    }
    return quotient(value * second, cpu_time_of(figures), "/sec");
}

EventFigures combine_runs(const EventKind& event, size_t index, std::span<const CountedRun> runs) {
    EventCount all{.running_share = 0};
    std::vector<double> values;
    for (const CountedRun& run : runs) {
        const EventCount& count = run.counts[index];
        if (count.state != State::counted) {
            all.state = count.state;
            continue;
        }
        values.push_back(count.value);
        all.running_share += count.running_share;
        all.is_user_only |= count.is_user_only;
        all.is_from_accounts |= count.is_from_accounts;
        all.is_lower_bound |= count.is_lower_bound;
    }
    if (values.empty()) return {event, all};
    Mean mean = mean_of(std::move(values));
    all.state = State::counted;
    all.value = mean.value;
    all.running_share /= static_cast<double>(runs.size());
    return {event, all, std::move(mean)};
}

// "a, b and c", for the events whose counts pass a test.
template <class Test>
std::string names_where(const StatFigures& figures, Test test) {
    std::vector<std::string_view> names;
    for (const EventFigures& row : figures.events) {
        if (test(row.count)) names.emplace_back(row.event.name);
    }
    std::string text;
    for (size_t i = 0; i < names.size(); ++i)
        text.append(i == 0 ? "" : i + 1 == names.size() ? " and " : ", ").append(names[i]);
    return text;
}

}  // namespace

Mean mean_of(std::vector<double> values) {
    if (values.empty()) return {};
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    return {mean, count > 1 ? std::sqrt(squares / (count - 1) / count) : 0, std::move(values)};
}

StatFigures summarise_runs(std::span<const EventKind> events, std::span<const CountedRun> runs) {
    const auto mean_over_runs = [&](auto value_of) {
        std::vector<double> values;
        for (const CountedRun& run : runs) values.push_back(static_cast<double>(value_of(run)));
        return mean_of(std::move(values));
    };
    StatFigures figures{
        .elapsed = mean_over_runs([](auto& run) { return run.elapsed; }),
        .user_time = mean_over_runs([](auto& run) { return run.statement.account.user_time; }),
        .system_time = mean_over_runs([](auto& run) { return run.statement.account.system_time; }),
        .are_times_lower_bounds =
            std::ranges::any_of(runs, [](auto& run) { return run.statement.may_miss_end; })};
    for (size_t i = 0; i < events.size(); ++i)
        figures.events.push_back(combine_runs(events[i], i, runs));
    for (EventFigures& row : figures.events) row.derived = derive(row, figures);
    return figures;
}

std::vector<profile::Warning> explain_figures(const StatFigures& figures,
                                              const profile::Warning* refusal) {
    std::vector<profile::Warning> warnings;
    const std::string scaled = names_where(figures, [](const EventCount& count) {
        return count.state == State::counted && count.running_share < 1;
    });
    const std::string limited = names_where(figures, [](const EventCount& count) {
        return count.state == State::refused || count.is_user_only;
    });
    if (refusal != nullptr) {
        warnings.push_back(*refusal);
    } else if (!limited.empty()) {
        warnings.push_back({"kernel-not-counted",
                            fmt::format("this user may not count {} in the kernel.", limited),
                            "Run Sonde as root, or `sudo sysctl kernel.perf_event_paranoid=1`."});
    }
    if (!scaled.empty()) {
        warnings.push_back(
            {"multiplexed",
             fmt::format("the processor counted {} for only part of the time, and Sonde has scaled "
                         "that up to the whole.",
                         scaled),
             "For exact counts, name fewer hardware events with -e."});
    }
    return warnings;
}

}  // namespace sonde::capture
