#include "analysis/activity.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>

#include "analysis/arithmetic.h"
#include "analysis/buckets.h"
#include "analysis/time_order.h"

namespace sonde::analysis {
namespace {

using profile::ProcessId;
using profile::Time;

constexpr Time most_slices = 1000;
constexpr Time shortest_slice_ns = 1'000'000;  // The heap's events are dated no more finely.
constexpr size_t most_memory_rows = 64;

class Slicing {
public:
    explicit Slicing(const profile::Profile& profile) : begin_(profile.run.begin) {
        const Time length = difference(profile.run.duration, begin_);
        const profile::Clock clock = profile.import.clock;
        if (length <= 0 || clock == profile::Clock::none) return;
        const Time shortest = clock == profile::Clock::nanoseconds ? shortest_slice_ns : 1;
        count_ = static_cast<uint32_t>(std::clamp<Time>(length / shortest, 1, most_slices));
        per_unit_ = count_ / static_cast<double>(length);
    }

    uint32_t count() const { return count_; }
    // In slices from the start.
    double position(Time time) const {
        return std::clamp<double>(static_cast<double>(difference(time, begin_)) * per_unit_, 0,
                                  count_);
    }
    uint32_t slice(Time time) const {
        return std::min(static_cast<uint32_t>(position(time)), count_ - 1);
    }

private:
    Time begin_;
    uint32_t count_ = 0;
    double per_unit_ = 0;
};

// A sample of time stands for the stretch that it ends. Were it all in one slice, a busy thread
// would flicker wherever slices are not much longer than that.
void spread_sample(const Slicing& slicing, Time time, Time length, int64_t value,
                   std::vector<double>& sums) {
    const double to = slicing.position(time);
    const double from = slicing.position(difference(time, length));
    if (from >= to) {
        sums[slicing.slice(time)] += static_cast<double>(value);
        return;
    }
    const double rate = static_cast<double>(value) / (to - from);
    for (auto slice = static_cast<uint32_t>(from); slice < to; ++slice) {
        sums[slice] += rate * (std::min(to, slice + 1.0) - std::max<double>(from, slice));
    }
}

// Counts stand for the stretch since the collection before.
std::vector<profile::Sample> sum_collections(const profile::Profile& profile) {
    absl::flat_hash_map<std::pair<profile::ThreadId, Time>, size_t> rows;
    std::vector<profile::Sample> sums;
    for (const profile::Sample& sample : profile.samples) {
        if (sample.metric != profile::MetricId{}) continue;
        const auto [row, is_new] = rows.try_emplace({sample.thread, sample.time}, sums.size());
        if (is_new) sums.push_back({.time = sample.time, .thread = sample.thread});
        add(sums[row->second].value, sample.value);
    }
    return sums;
}

Time length_of_collection(const profile::Profile& profile, const profile::Sample& sum,
                          Time previous) {
    // A thread that slept has no rows. Those of a large recording are summed over longer stretches.
    const Time longest = std::max<Time>(1'000'000'000, profile.run.duration / 6);
    const Time start = profile.processes[profile.threads[sum.thread].process].start;
    return std::min(difference(sum.time, std::max(previous, start)), longest);
}

// Rounds each, and keeps their sum.
void make_whole(std::vector<double>& values) {
    double rest = 0;
    for (double& value : values) {
        rest += value;
        value = value == 0 ? 0 : std::round(rest);
        rest -= value;
    }
}

void add_thread_activity(const Selection& selection, const Slicing& slicing, RunActivity& result) {
    const profile::Profile& profile = selection.profile();
    const bool is_counted = profile.run.is_counted && !profile.metrics.empty();
    if (!is_counted && !has_time_order(profile)) return;
    auto metric = std::ranges::find(profile.metrics, "cpu", &profile::Metric::name);
    if (metric == profile.metrics.end()) metric = profile.metrics.begin();
    const auto id = static_cast<profile::MetricId>(metric - profile.metrics.begin());
    result.measure = selection.measure(metric->name);
    const bool is_time = metric->unit == "ns" && metric->decimals == 0;

    std::vector<profile::Sample> collections;
    if (is_counted) collections = sum_collections(profile);
    const std::vector<profile::Sample>& samples = is_counted ? collections : profile.samples;
    const Buckets by_thread(profile.threads.size(), samples.size(),
                            [&](uint32_t i) { return base::index(samples[i].thread); });
    std::vector<double> sums(slicing.count());
    for (const profile::ThreadId thread : profile.threads.ids()) {
        Time previous = 0;
        for (const uint32_t i : by_thread[base::index(thread)]) {
            const profile::Sample& sample = samples[i];
            if (sample.metric != id) continue;
            const Time length = is_counted ? length_of_collection(profile, sample, previous)
                                : is_time  ? sample.value
                                           : 0;
            spread_sample(slicing, sample.time, std::max<Time>(length, 0), sample.value, sums);
            previous = sample.time;
        }
        if (is_counted) make_whole(sums);
        RunActivity::OfThread row{thread};
        for (uint32_t slice = 0; slice < sums.size(); ++slice) {
            if (sums[slice] == 0) continue;
            row.slices.push_back(slice);
            row.values.push_back(std::exchange(sums[slice], 0));
        }
        if (!row.slices.empty()) result.threads.push_back(std::move(row));
    }
}

struct MemoryLevel {
    Time time = 0;
    int64_t bytes = 0;
};
using MemoryLevels = std::vector<MemoryLevel>;

// Each level lasts until the next, and the last until `end`.
std::vector<double> highest_by_slice(const Slicing& slicing, MemoryLevels levels, Time end) {
    if (levels.empty()) return {};
    std::ranges::stable_sort(levels, {}, &MemoryLevel::time);
    std::vector<double> highest(slicing.count());
    for (size_t i = 0; i < levels.size(); ++i) {
        const Time until = i + 1 < levels.size() ? levels[i + 1].time : end;
        const uint32_t last = slicing.slice(std::max(until, levels[i].time));
        for (uint32_t slice = slicing.slice(levels[i].time); slice <= last; ++slice) {
            highest[slice] = std::max(highest[slice], static_cast<double>(levels[i].bytes));
        }
    }
    return highest;
}

void add_memory_activity(const profile::Profile& profile, const Slicing& slicing,
                         RunActivity& result) {
    base::Table<ProcessId, MemoryLevels> heaps(profile.processes.size());
    base::Table<ProcessId, MemoryLevels> residents(profile.processes.size());
    base::Table<ProcessId, int64_t> most(profile.processes.size());
    for_each_step(profile, [&](const Step& step) {
        if (step.pool != profile::Pool::heap) return;
        MemoryLevels& levels = heaps[step.process];
        int64_t bytes = levels.empty() ? 0 : levels.back().bytes;
        for (const profile::HeapRow& row : step.rows) add(bytes, growth_of(row));
        levels.push_back({step.time, bytes});
        most[step.process] = std::max(most[step.process], bytes);
    });
    for (const profile::Usage& usage : profile.usage) {
        const auto bytes = static_cast<int64_t>(usage.resident_anonymous + usage.resident_files);
        if (bytes > 0) residents[usage.process].push_back({usage.time, bytes});
        most[usage.process] = std::max(most[usage.process], bytes);
    }

    std::vector<ProcessId> shown;
    for (const ProcessId id : most.ids()) {
        if (most[id] > 0) shown.push_back(id);
    }
    std::ranges::stable_sort(shown, std::greater(), [&](ProcessId id) { return most[id]; });
    shown.resize(std::min(shown.size(), most_memory_rows));
    std::ranges::sort(shown);
    for (const ProcessId id : shown) {
        const Time end = end_of(profile, id);
        result.memory.push_back({id, highest_by_slice(slicing, std::move(heaps[id]), end),
                                 highest_by_slice(slicing, std::move(residents[id]), end)});
    }
}

}  // namespace

RunActivity run_activity(const Selection& selection) {
    const Slicing slicing(selection.profile());
    RunActivity result{.slices = slicing.count()};
    if (result.slices == 0) return result;
    add_thread_activity(selection, slicing, result);
    add_memory_activity(selection.profile(), slicing, result);
    return result;
}

}  // namespace sonde::analysis
