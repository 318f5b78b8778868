#include "analysis/time_order.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "analysis/arithmetic.h"
#include "analysis/metric_samples.h"
#include "base/error.h"

namespace sonde::analysis {
namespace {

bool is_one_moment(const auto& samples) {
    return samples.size() > 1 && std::ranges::all_of(samples, [&](auto& row) {
               return row.time == samples.front().time;
           });
}

bool has_times_of_stacks(const profile::Profile& profile) {
    return profile.import.clock != profile::Clock::none && !profile.run.is_counted &&
           !profile.run.is_checked && profile.import.callers == profile::Callers::stacks;
}

std::vector<TimedPath> order_samples(const Selection& selection, const Costs& costs,
                                     FunctionPaths& paths) {
    const profile::Profile& profile = selection.profile();
    if (!is_of_samples(profile, costs.measure.name)) {
        base::fail(
            "--time-ordered needs samples, and '{}' is a sum over the heap's blocks. For the heap "
            "over time, see `sonde report --view timeline`.",
            costs.measure.name);
    }
    std::vector<TimedPath> samples = timed_paths(selection, costs, paths);
    if (is_one_moment(samples) || !has_times_of_stacks(profile)) {
        base::fail(
            "--time-ordered needs to know when each sample was taken, and this file has only "
            "totals of '{}'. `sonde record`, perf.data and `perf script` keep the times.",
            costs.measure.name);
    }
    return samples;
}

// Taking the heaviest stack of each slice would favour what is already large. The one at its middle
// is a sample of the samples, and keeps every function's share.
std::vector<TimedPath> slice_evenly(const std::vector<TimedPath>& samples, int64_t count) {
    double total = 0;
    for (const TimedPath& sample : samples) total += static_cast<double>(sample.value);
    const double size = total / static_cast<double>(count);
    std::vector<TimedPath> result;
    double passed = 0;
    double taken = 0;
    for (TimedPath sample : samples) {
        passed += static_cast<double>(sample.value);
        const double reached = std::round(passed / size);
        if (reached == taken) continue;
        sample.value = difference(std::llround(reached * size), std::llround(taken * size));
        result.push_back(sample);
        taken = reached;
    }
    return result;
}

// Nothing, if there would be more than `most`.
std::optional<std::vector<Stretch>> join_neighbours(const std::vector<TimedPath>& samples,
                                                    const FunctionPaths& paths, size_t most) {
    struct Open {
        PathId path{};
        size_t stretch = 0;
    };
    std::vector<Stretch> stretches;
    std::vector<Open> open;  // By depth.
    std::vector<PathId> entered;
    int64_t position = 0;
    const auto close_from = [&](size_t depth) {
        for (; open.size() > depth; open.pop_back()) {
            Stretch& stretch = stretches[open.back().stretch];
            stretch.total = difference(position, stretch.start);
        }
    };
    for (const TimedPath& sample : samples) {
        const auto enter = [&](PathId id) {
            open.push_back({id, stretches.size()});
            stretches.push_back(
                {paths[id].function, sample.thread, paths[id].depth, position, 0, sample.time});
        };
        if (stretches.empty() || stretches.back().thread != sample.thread) {
            close_from(0);
            enter(PathId::empty);
        }
        PathId shared = sample.path;
        while (paths[shared].depth >= open.size() || open[paths[shared].depth].path != shared) {
            entered.push_back(std::exchange(shared, paths[shared].caller));
        }
        close_from(paths[shared].depth + 1);
        for (; !entered.empty(); entered.pop_back()) enter(entered.back());
        if (stretches.size() > most) return std::nullopt;
        add(position, sample.value);
    }
    close_from(0);
    return stretches;
}

}  // namespace

bool has_time_order(const profile::Profile& profile) {
    return has_times_of_stacks(profile) && !profile.samples.empty() &&
           !is_one_moment(profile.samples);
}

std::vector<TimedPath> timed_paths(const Selection& selection, const Costs& costs,
                                   FunctionPaths& paths) {
    const auto path_of = paths.add_stacks(selection.profile(), costs.charges);
    base::Table<profile::ThreadId, size_t> places(selection.profile().threads.size());
    for_each_sample(selection, costs.measure.name, [&](const profile::Sample& row, int64_t value) {
        if (value > 0) ++places[row.thread];
    });
    size_t count = 0;
    for (size_t& place : places) count += std::exchange(place, count);
    std::vector<TimedPath> samples(count);
    for_each_sample(selection, costs.measure.name, [&](const profile::Sample& row, int64_t value) {
        if (value > 0)
            samples[places[row.thread]++] = {row.thread, path_of[row.stack], row.time, value};
    });
    // A thread's samples are nearly always in order already.
    size_t first = 0;
    for (const size_t end : places) {
        const auto own = std::span(samples).subspan(first, end - first);
        if (!std::ranges::is_sorted(own, {}, &TimedPath::time)) {
            std::ranges::stable_sort(own, {}, &TimedPath::time);
        }
        first = end;
    }
    return samples;
}

TimeOrder time_order(const Selection& selection, const Costs& costs, size_t most_stretches) {
    FunctionPaths paths;
    const std::vector<TimedPath> samples = order_samples(selection, costs, paths);
    auto stretches = join_neighbours(samples, paths, most_stretches);
    int64_t slice_count = 0;
    while (!stretches) {
        constexpr int64_t most_slices = 64'000;
        slice_count = slice_count == 0 ? most_slices : slice_count / 2;
        stretches = join_neighbours(slice_evenly(samples, slice_count), paths,
                                    slice_count > 1 ? most_stretches : SIZE_MAX);
    }
    return {std::move(*stretches), slice_count};
}

}  // namespace sonde::analysis
