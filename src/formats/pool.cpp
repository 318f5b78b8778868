#include "formats/pool.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <tuple>

#include "formats/times.h"
#include "formats/wrapping.h"
#include "profile/renumber.h"

namespace sonde::formats {
namespace {

using namespace profile;

base::Table<ProcessId, int64_t> peaks_of(const Profile& profile, Pool pool) {
    base::Table<ProcessId, int64_t> peaks(profile.processes.size());
    base::Table<ProcessId, uint64_t> live(profile.processes.size());
    std::span rows(profile.heap_rows);
    for (const HeapStep& step : profile.heap_steps) {
        if (step.pool == pool) {
            uint64_t& bytes = live[step.process];
            for (const HeapRow& row : rows.first(step.row_count))
                bytes += row.allocated - row.freed;
            peaks[step.process] = std::max(peaks[step.process], static_cast<int64_t>(bytes));
        }
        rows = rows.subspan(step.row_count);
    }
    return peaks;
}

// The first of each name with the highest peak of each pool. Their ancestors stay too, since a
// child's memory is explained by theirs.
base::Table<ProcessId, bool> processes_that_stay(const Profile& profile) {
    base::Table<ProcessId, bool> stays(profile.processes.size());
    for (const Pool pool : {Pool::heap, Pool::pages}) {
        const auto peaks = peaks_of(profile, pool);
        absl::flat_hash_map<std::string_view, ProcessId> highest;
        for (const ProcessId id : profile.processes.ids()) {
            const Process& process = profile.processes[id];
            if (process.pooled != 0 || peaks[id] == 0) continue;
            ProcessId& best = highest.try_emplace(process.name, id).first->second;
            if (peaks[id] > peaks[best]) best = id;
        }
        for (const auto& entry : highest) {
            for (std::optional id = entry.second; id && !stays[*id];
                 id = profile.processes[*id].parent) {
                stays[*id] = true;
            }
        }
    }
    return stays;
}

// It needs a profile that is summed over time.
class Pooler {
public:
    explicit Pooler(Profile& profile) : profile_(profile) {}

    void run() && {
        pool_processes();
        pool_threads();
        pool_sites();
        pool_usage();
        std::erase_if(profile_.memory_splits,
                      [&](const MemorySplit& row) { return is_pooled(processes_[row.process]); });
        renumber_measurements(profile_, *this);
        pool_scans();
    }

    StackId operator()(StackId id) const { return id; }
    ProcessId operator()(ProcessId id) const { return processes_[id]; }
    ThreadId operator()(ThreadId id) const { return threads_[id]; }
    SiteId operator()(SiteId id) const { return sites_[id]; }

private:
    bool is_pooled(ProcessId id) const { return profile_.processes[id].pooled != 0; }

    // Only processes of which the views would say the same become one.
    void pool_processes() {
        const auto stays = processes_that_stay(profile_);
        base::Table<ProcessId, std::optional<LeakScan::Cause>> causes(stays.size());
        for (const LeakScan& scan : profile_.leak_scans) causes[scan.process] = scan.cause;
        using Kind =
            std::tuple<std::string, Ending, bool, std::optional<LeakScan::Cause>, std::string>;
        std::map<Kind, ProcessId> pools;
        base::Table<ProcessId, Process> rows;
        for (const ProcessId id : stays.ids()) {
            Process& row = profile_.processes[id];
            if (stays[id]) {
                if (row.parent) row.parent = processes_[*row.parent];
                processes_.add(rows.add(std::move(row)));
                continue;
            }
            const auto [entry, is_new] = pools.try_emplace(
                {row.name, row.ending, row.heap_seen, causes[id], row.why_not_scanned},
                static_cast<ProcessId>(rows.size()));
            if (is_new) {
                rows.add({.name = row.name,
                          .command = row.command,
                          .ending = row.ending,
                          .heap_seen = row.heap_seen,
                          .why_not_scanned = row.why_not_scanned});
            }
            Process& sum = rows[entry->second];
            sum.pooled += std::max(row.pooled, 1U);
            sum.end = std::max(sum.end, row.end);
            sum.unknown_frees += row.unknown_frees;
            processes_.add(entry->second);
        }
        profile_.processes = std::move(rows);
    }

    void pool_threads() {
        absl::flat_hash_map<std::tuple<ProcessId, uint32_t, std::string>, ThreadId> known;
        for (Thread& row : std::exchange(profile_.threads, {})) {
            row.process = processes_[row.process];
            if (is_pooled(row.process)) row.tid = 0;
            const auto [entry, is_new] = known.try_emplace(
                {row.process, row.tid, row.name}, static_cast<ThreadId>(profile_.threads.size()));
            if (is_new) profile_.threads.add(std::move(row));
            threads_.add(entry->second);
        }
    }

    void pool_sites() {
        absl::flat_hash_map<std::tuple<ThreadId, StackId, uint8_t, Pool>, SiteId> known;
        for (HeapSite& row : std::exchange(profile_.heap_sites, {})) {
            row.thread = threads_[row.thread];
            const auto [entry, is_new] =
                known.try_emplace({row.thread, row.stack, row.size_class, row.pool},
                                  static_cast<SiteId>(profile_.heap_sites.size()));
            if (is_new) profile_.heap_sites.add(row);
            sites_.add(entry->second);
        }
    }

    // A pool gets one row, with its processes' totals. They were not resident at one moment.
    void pool_usage() {
        base::Table<ProcessId, const Usage*> last(processes_.size());
        for (const Usage& row : profile_.usage) last[row.process] = &row;
        std::vector<Usage> rows;
        absl::flat_hash_map<ProcessId, size_t> places;
        for (const Usage& row : profile_.usage) {
            const ProcessId process = processes_[row.process];
            if (!is_pooled(process)) {
                rows.push_back(row);
            } else if (last[row.process] == &row) {
                const auto [entry, is_new] = places.try_emplace(process, rows.size());
                if (is_new) rows.push_back({.time = row.time, .process = row.process});
                Usage& sum = rows[entry->second];
                sum.resident_highest += row.resident_highest;
                for_each_usage_total(
                    [&](auto total) { sum.*total = wrapping_sum(sum.*total, row.*total); });
            }
        }
        profile_.usage = std::move(rows);
    }

    void pool_scans() {
        std::map<ProcessId, std::pair<LeakScan, std::vector<LeakRow>>> scans;
        using Kind =
            std::tuple<ProcessId, SiteId, LeakKind, std::optional<RootId>, std::optional<SiteId>>;
        absl::flat_hash_map<Kind, size_t> places;
        std::span<const LeakRow> rest(profile_.leak_rows);
        for (const LeakScan& scan : profile_.leak_scans) {
            auto& rows =
                scans.try_emplace(scan.process, scan, std::vector<LeakRow>()).first->second.second;
            for (const LeakRow& row : rest.first(scan.row_count)) {
                const auto [entry, is_new] = places.try_emplace(
                    {scan.process, row.site, row.kind, row.root, row.holder}, rows.size());
                if (is_new) {
                    rows.push_back(row);
                } else {
                    rows[entry->second].blocks += row.blocks;
                    rows[entry->second].bytes += row.bytes;
                }
            }
            rest = rest.subspan(scan.row_count);
        }
        profile_.leak_scans.clear();
        profile_.leak_rows.clear();
        for (const auto& entry : scans) {
            const auto& [scan, rows] = entry.second;
            profile_.leak_scans.emplace_back(scan).row_count = static_cast<uint32_t>(rows.size());
            profile_.leak_rows.insert(profile_.leak_rows.end(), rows.begin(), rows.end());
        }
    }

    Profile& profile_;
    base::Table<ProcessId, ProcessId> processes_;
    base::Table<ThreadId, ThreadId> threads_;
    base::Table<SiteId, SiteId> sites_;
};

}  // namespace

bool can_pool(const Profile& profile) {
    return !profile.run.is_counted && !profile.run.is_checked &&
           profile.import.callers != Callers::arcs && !profile.import.has_only_snapshots;
}

void pool(Profile& profile) {
    restart_at(profile, 0);
    profile.import.clock = Clock::none;
    sum_over_time(profile);
    Pooler(profile).run();
    sum_over_time(profile);
}

}  // namespace sonde::formats
