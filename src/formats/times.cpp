#include "formats/times.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>
#include <tuple>

#include "formats/wrapping.h"

namespace sonde::formats {
namespace {

using namespace profile;

void restart_usage(Profile& profile) {
    base::Table<ProcessId, std::optional<Usage>> first(profile.processes.size());
    for (Usage& row : profile.usage) {
        if (profile.processes[row.process].start >= profile.run.begin) continue;
        if (!first[row.process]) first[row.process] = row;
        for_each_usage_total([&](auto total) {
            row.*total = std::max(row.*total, (*first[row.process]).*total);
            row.*total = wrapping_difference(row.*total, (*first[row.process]).*total);
        });
    }
}

// Adds unless the sum would not fit.
bool add_if_fits(uint32_t& sum, uint32_t more) {
    if (sum > UINT32_MAX - more) return false;
    sum += more;
    return true;
}

// Costs that were not observed, or are negative, stay apart: analysis treats them differently.
void sum_samples(std::vector<Sample>& samples) {
    absl::flat_hash_map<std::tuple<ThreadId, StackId, MetricId, bool, bool>, size_t> places;
    size_t kept = 0;
    for (const Sample row : samples) {
        const auto [entry, is_new] = places.try_emplace(
            {row.thread, row.stack, row.metric, row.count == 0, row.value < 0}, kept);
        Sample& sum = samples[entry->second];
        if (!is_new && add_if_fits(sum.count, row.count)) {
            sum.value = wrapping_sum(sum.value, row.value);
        } else {
            entry->second = kept;
            samples[kept++] = row;
        }
    }
    samples.resize(kept);
}

bool add_if_fits(HeapRow& sum, const HeapRow& row) {
    HeapRow next = sum;
    next.allocated += row.allocated;
    next.freed += row.freed;
    const bool fits = add_if_fits(next.allocations, row.allocations) &&
                      add_if_fits(next.frees, row.frees) &&
                      add_if_fits(next.temporaries, row.temporaries) &&
                      add_if_fits(next.extra_allocated, row.extra_allocated) &&
                      add_if_fits(next.extra_freed, row.extra_freed);
    if (fits) sum = next;
    return fits;
}

int64_t growth_by(std::span<const HeapRow> rows) {
    uint64_t growth = 0;
    for (const HeapRow& row : rows) growth += row.allocated - row.freed;
    return static_cast<int64_t>(growth);
}

// Each process's pool gets a step up to its peak and one after it. Opening steps allocate nothing
// anew, so they stay apart from the others.
class HeapSummer {
public:
    explicit HeapSummer(Profile& profile) : profile_(profile), latest_(profile.heap_sites.size()) {}

    void run() && {
        find_peaks();
        for_each_step([&](size_t number, const HeapStep& step, std::span<const HeapRow> rows) {
            Heap& heap = heaps_[{step.process, step.pool}];
            const size_t kind = (number < heap.steps_to_peak ? 0 : 2) + (step.is_opening ? 0 : 1);
            heap.times[kind / 2] = step.time;
            for (const HeapRow& row : rows) add_row(heap.rows[kind], latest_[row.site][kind], row);
        });
        sum_lifetimes();
        profile_.heap_steps.clear();
        profile_.heap_rows.clear();
        profile_.lifetime_rows.clear();
        for (const auto& [key, heap] : heaps_) write(key, heap);
    }

private:
    using Key = std::pair<ProcessId, Pool>;
    static constexpr size_t kinds = 4;  // Opening and other rows up to the peak, and after it.

    struct Heap {
        int64_t bytes = 0;
        int64_t peak = 0;
        size_t steps_to_peak = 0;
        std::array<Time, 2> times{};
        std::array<std::vector<HeapRow>, kinds> rows;
        std::vector<LifetimeRow> lifetimes;
    };

    void for_each_step(auto visit) const {
        std::span<const HeapRow> rows(profile_.heap_rows);
        for (size_t number = 0; const HeapStep& step : profile_.heap_steps) {
            visit(number++, step, rows.first(step.row_count));
            rows = rows.subspan(step.row_count);
        }
    }

    void find_peaks() {
        for_each_step([&](size_t number, const HeapStep& step, std::span<const HeapRow> rows) {
            Heap& heap = heaps_[{step.process, step.pool}];
            heap.bytes = wrapping_sum(heap.bytes, growth_by(rows));
            if (heap.bytes <= heap.peak || profile_.processes[step.process].pooled != 0) return;
            heap.peak = heap.bytes;
            heap.steps_to_peak = number + 1;
        });
    }

    static void add_row(std::vector<HeapRow>& rows, uint32_t& place, const HeapRow& row) {
        if (place < rows.size() && rows[place].site == row.site && add_if_fits(rows[place], row)) {
            return;
        }
        place = static_cast<uint32_t>(rows.size());
        rows.push_back(row);
    }

    void sum_lifetimes() {
        base::Table<SiteId, std::array<uint64_t, lifetime_classes>> sums(latest_.size());
        for (const LifetimeRow& row : profile_.lifetime_rows) {
            sums[row.site][row.lifetime_class] += row.blocks;
        }
        for (const SiteId id : sums.ids()) {
            const HeapSite& site = profile_.heap_sites[id];
            for (uint8_t lifetime = 0; lifetime < lifetime_classes; ++lifetime) {
                for (uint64_t left = sums[id][lifetime]; left != 0;) {
                    const auto blocks = static_cast<uint32_t>(std::min<uint64_t>(left, UINT32_MAX));
                    heaps_[{profile_.threads[site.thread].process, site.pool}].lifetimes.push_back(
                        {id, blocks, lifetime});
                    left -= blocks;
                }
            }
        }
    }

    void write(Key key, const Heap& heap) {
        const auto add_step = [&](size_t kind) {
            const std::vector<HeapRow>& rows = heap.rows[kind];
            if (rows.empty()) return;
            profile_.heap_steps.push_back({.time = heap.times[kind / 2],
                                           .process = key.first,
                                           .row_count = static_cast<uint32_t>(rows.size()),
                                           .pool = key.second,
                                           .is_opening = kind % 2 == 0});
            profile_.heap_rows.insert(profile_.heap_rows.end(), rows.begin(), rows.end());
        };
        for (size_t kind = 0; kind < kinds; kind += 2) {
            // With the lesser change first, the heap between the two is no new peak.
            const bool opens_first = growth_by(heap.rows[kind]) <= growth_by(heap.rows[kind + 1]);
            add_step(opens_first ? kind : kind + 1);
            add_step(opens_first ? kind + 1 : kind);
        }
        if (heap.lifetimes.empty()) return;
        profile_.heap_steps.push_back(
            {.time = std::max(heap.times[0], heap.times[1]),
             .process = key.first,
             .lifetime_count = static_cast<uint32_t>(heap.lifetimes.size()),
             .pool = key.second});
        profile_.lifetime_rows.insert(profile_.lifetime_rows.end(), heap.lifetimes.begin(),
                                      heap.lifetimes.end());
    }

    Profile& profile_;
    std::map<Key, Heap> heaps_;
    base::Table<SiteId, std::array<uint32_t, kinds>> latest_;  // Where a site's row may be.
};

// Keeps, of each process, the rows with the greatest of any of the keys. The later row wins a tie.
template <class Row>
void keep_greatest(std::vector<Row>& rows, size_t processes, auto... keys) {
    std::vector<bool> is_kept(rows.size());
    const auto mark = [&](auto key) {
        base::Table<ProcessId, std::optional<size_t>> best(processes);
        for (size_t i = 0; i < rows.size(); ++i) {
            std::optional<size_t>& place = best[rows[i].process];
            if (!place || key(rows[i]) >= key(rows[*place])) place = i;
        }
        for (const std::optional<size_t> place : best) {
            if (place) is_kept[*place] = true;
        }
    };
    (mark(keys), ...);
    std::erase_if(rows, [&](const Row& row) { return !is_kept[&row - rows.data()]; });
}

void keep_latest_scans(Profile& profile) {
    base::Table<ProcessId, const LeakScan*> latest(profile.processes.size());
    for (const LeakScan& scan : profile.leak_scans) latest[scan.process] = &scan;
    std::vector<LeakScan> scans;
    std::vector<LeakRow> rows;
    auto next = profile.leak_rows.begin();
    for (const LeakScan& scan : profile.leak_scans) {
        const auto first = std::exchange(next, next + scan.row_count);
        if (latest[scan.process] != &scan) continue;
        scans.push_back(scan);
        rows.insert(rows.end(), first, next);
    }
    profile.leak_scans = std::move(scans);
    profile.leak_rows = std::move(rows);
}

}  // namespace

void restart_at(Profile& profile, Time start) {
    restart_usage(profile);
    const Time begin = profile.run.begin;
    const auto move = [&](Time& time) {
        time = wrapping_sum(start, wrapping_difference(std::max(time, begin), begin));
    };
    const auto move_rows = [&](auto&... tables) {
        (std::ranges::for_each(tables, [&](auto& row) { move(row.time); }), ...);
    };
    move_rows(profile.usage, profile.memory_splits, profile.marks, profile.samples, profile.errors,
              profile.check_totals, profile.unclosed_descriptors, profile.heap_steps,
              profile.leak_scans, profile.executions, profile.instruction_events,
              profile.leftover_arcs, profile.call_times);
    for (Process& process : profile.processes) {
        move(process.start);
        move(process.end);
    }
    for (Zeroing& row : profile.zeroings) {
        move(row.from);
        move(row.to);
    }
    move(profile.run.duration);
    profile.run.begin = start;
}

void sum_over_time(Profile& profile) {
    sum_samples(profile.samples);
    HeapSummer(profile).run();
    keep_latest_scans(profile);
    const size_t processes = profile.processes.size();
    keep_greatest(
        profile.usage, processes, [](const Usage& row) { return ~row.time; },
        [](const Usage& row) { return row.time; },
        [](const Usage& row) { return row.resident_anonymous; },
        [](const Usage& row) { return row.resident_anonymous + row.resident_files; });
    keep_greatest(
        profile.memory_splits, processes, [](const MemorySplit& row) { return row.requested; },
        [](const MemorySplit& row) {
            return row.allocator + row.mappings + row.static_data + row.stacks + row.files +
                   row.profiler;
        });
    profile.marks.clear();
}

size_t RowBudget::rows_of(const Profile& profile) {
    return profile.samples.size() + profile.heap_sites.size() + profile.heap_rows.size() +
           profile.leak_rows.size() + profile.usage.size() + profile.marks.size() +
           profile.threads.size();
}

}  // namespace sonde::formats
