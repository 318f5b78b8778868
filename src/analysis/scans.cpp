#include "analysis/scans.h"

#include <algorithm>

#include "analysis/arithmetic.h"

namespace sonde::analysis {
namespace {

using profile::LeakKind;
using profile::LeakRow;
using profile::LeakScan;
using profile::ProcessId;
using profile::Profile;

// Without a scan, a pattern takes all that its sites left unfreed.
void suppress_unfreed(const Profile& profile, const Tasks& tasks, const Window& window,
                      const Suppressions& suppressions, Scans& scans) {
    base::Table<ProcessId, bool> is_missing(profile.processes.size());
    for (const ProcessId id : scans.missing) is_missing[id] = true;
    for_each_step(profile, [&](const Step& step) {
        if (step.pool != profile::Pool::heap || step.time > window.to) return;
        if (!is_missing[step.process]) return;
        for (const profile::HeapRow& row : step.rows) {
            const uint32_t pattern = suppressions.pattern_of(row.site);
            if (pattern == Suppressions::none) continue;
            if (!tasks.threads[profile.heap_sites[row.site].thread]) continue;
            scans.suppressed[pattern].blocks += int64_t{row.allocations} - row.frees;
            add(scans.suppressed[pattern].bytes, growth_of(row));
        }
    });
}

}  // namespace

std::optional<LeakKind> find_leak_metric(std::string_view name) {
    const auto found = std::ranges::find(leak_metrics, name);
    if (found == leak_metrics.end()) return std::nullopt;
    return static_cast<LeakKind>(found - leak_metrics.begin());
}

void Amount::add(const LeakRow& row) {
    analysis::add(blocks, static_cast<int64_t>(row.blocks));
    analysis::add(bytes, static_cast<int64_t>(row.bytes));
}

Amount Scans::all_suppressed() const {
    Amount sum;
    for (const Amount& amount : suppressed) {
        add(sum.blocks, amount.blocks);
        add(sum.bytes, amount.bytes);
    }
    return sum;
}

uint32_t pattern_of(const LeakRow& row, const Suppressions& suppressions) {
    const uint32_t own = suppressions.pattern_of(row.site);
    if (own != Suppressions::none || !row.holder || row.kind == LeakKind::reachable) return own;
    return suppressions.pattern_of(*row.holder);
}

bool is_replaced(const profile::Process& process, const Window& window) {
    return process.ending == profile::Ending::exec && process.end <= window.to;
}

Scans select_scans(const Profile& profile, const Tasks& tasks, const Window& window,
                   const Suppressions& suppressions,
                   base::Table<profile::SiteId, SiteTotals>& sites) {
    struct Latest {
        const LeakScan* scan = nullptr;
        std::span<const LeakRow> rows;
    };
    base::Table<ProcessId, Latest> latest(profile.processes.size());
    std::span rows(profile.leak_rows);
    for (const LeakScan& scan : profile.leak_scans) {
        if (scan.time <= window.to) latest[scan.process] = {&scan, rows.first(scan.row_count)};
        rows = rows.subspan(scan.row_count);
    }

    Scans scans;
    scans.suppressed.resize(suppressions.patterns().size());
    for (const ProcessId id : profile.processes.ids()) {
        const profile::Process& process = profile.processes[id];
        if (!tasks.processes[id] || is_replaced(process, window)) continue;
        if (latest[id].scan) {
            scans.latest.push_back(*latest[id].scan);
        } else if (process.heap_seen && process.start <= window.to) {
            scans.missing.push_back(id);
        }
        for (const LeakRow& row : latest[id].rows) {
            if (!tasks.threads[profile.heap_sites[row.site].thread]) continue;
            if (const uint32_t pattern = pattern_of(row, suppressions);
                pattern != Suppressions::none) {
                scans.suppressed[pattern].add(row);
                int64_t& live = sites[row.site].live;
                if (live > 0 && !profile.run.is_checked)
                    live -= static_cast<int64_t>(std::min<uint64_t>(live, row.bytes));
                continue;
            }
            scans.totals[static_cast<size_t>(row.kind)].add(row);
            scans.rows.push_back(row);
            if (profile.run.is_checked) add(sites[row.site].live, static_cast<int64_t>(row.bytes));
        }
    }
    if (suppressions.patterns().empty()) return scans;
    suppress_unfreed(profile, tasks, window, suppressions, scans);
    for (const profile::SiteId id : sites.ids()) {
        if (suppressions.pattern_of(id) != Suppressions::none) sites[id].live = 0;
    }
    return scans;
}

}  // namespace sonde::analysis
