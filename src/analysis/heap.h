// Sums over the heap's steps.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "analysis/window.h"
#include "profile/profile.h"

namespace sonde::analysis {

// A step with its rows.
struct Step : profile::HeapStep {
    size_t number = 0;  // How many of the profile's steps there are up to its end.
    std::span<const profile::HeapRow> rows;
    std::span<const profile::LifetimeRow> lifetimes;
};

template <class Visit>
void for_each_step(const profile::Profile& profile, Visit visit) {
    std::span rows(profile.heap_rows);
    std::span lifetimes(profile.lifetime_rows);
    size_t number = 0;
    for (const profile::HeapStep& step : profile.heap_steps) {
        visit(
            Step{step, ++number, rows.first(step.row_count), lifetimes.first(step.lifetime_count)});
        rows = rows.subspan(step.row_count);
        lifetimes = lifetimes.subspan(step.lifetime_count);
    }
}

inline int64_t growth_of(const profile::HeapRow& row) {
    return static_cast<int64_t>(row.allocated - row.freed);
}

// One site within a window.
struct SiteTotals {
    int64_t allocations = 0;
    int64_t allocated = 0;
    int64_t temporaries = 0;
    int64_t live = 0;  // Bytes at the window's end, however old.
};

// The first moment in a window at which a process image's heap was at its largest.
struct HeapPeak {
    int64_t bytes = 0;
    int64_t extra = 0;  // The allocator's overhead on those bytes, as Massif counts it.
    profile::Time time = 0;
    size_t steps = 0;  // How many of the profile's steps lead up to it.
};

template <class Value>
struct ByPool {
    std::array<Value, 2> values{};

    Value& operator[](profile::Pool pool) { return values[static_cast<size_t>(pool)]; }
    const Value& operator[](profile::Pool pool) const { return values[static_cast<size_t>(pool)]; }
};

struct HeapTotals {
    base::Table<profile::SiteId, SiteTotals> sites;
    base::Table<profile::ProcessId, ByPool<HeapPeak>> peaks;
};

HeapTotals sum_heap(const profile::Profile& profile, const Window& window);

// The bytes that each site of one process's pool holds after the profile's first `steps` steps.
base::Table<profile::SiteId, int64_t> live_bytes(const profile::Profile& profile,
                                                 profile::ProcessId process, profile::Pool pool,
                                                 size_t steps);

}  // namespace sonde::analysis
