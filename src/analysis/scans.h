// Each process's latest leak scan, less what is suppressed.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/filter.h"
#include "analysis/heap.h"

namespace sonde::analysis {

// The metrics' names, in the order of profile::LeakKind.
inline constexpr std::array<std::string_view, 4> leak_metrics = {"definite", "indirect", "possible",
                                                                 "reachable"};

// The kind of leak that a metric measures, if it is one of those.
std::optional<profile::LeakKind> find_leak_metric(std::string_view name);

struct Amount {
    int64_t blocks = 0;
    int64_t bytes = 0;

    void add(const profile::LeakRow& row);
};

struct Scans {
    std::vector<profile::LeakScan> latest;
    std::vector<profile::ProcessId> missing;  // Those with a heap, but no scan.
    std::vector<profile::LeakRow> rows;
    std::array<Amount, leak_metrics.size()> totals;
    std::vector<Amount> suppressed;  // By pattern.

    const Amount& total(profile::LeakKind kind) const { return totals[static_cast<size_t>(kind)]; }
    Amount all_suppressed() const;
};

// The pattern that suppresses a row, or `Suppressions::none`. What only a suppressed block holds is
// suppressed with it.
uint32_t pattern_of(const profile::LeakRow& row, const Suppressions& suppressions);

// Whether `exec` had replaced a process's image by the end of a window.
bool is_replaced(const profile::Process& process, const Window& window);

// Also takes the suppressed bytes out of the live ones of `sites`. A checked run has no heap steps,
// so its live bytes are set to those that the scans found.
Scans select_scans(const profile::Profile& profile, const Tasks& tasks, const Window& window,
                   const Suppressions& suppressions,
                   base::Table<profile::SiteId, SiteTotals>& sites);

}  // namespace sonde::analysis
