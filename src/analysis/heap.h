// Sums over the heap's steps.
#pragma once

#include <cstddef>
#include <cstdint>

#include "profile/profile.h"

namespace sonde::analysis {

// One site over the whole run.
struct SiteTotals {
    int64_t allocations = 0;
    int64_t allocated = 0;
    int64_t temporaries = 0;
    int64_t live = 0;  // Bytes at the end.
};

// The first moment at which a process image's heap was at its largest.
struct HeapPeak {
    int64_t bytes = 0;
    int64_t extra = 0;  // The allocator's overhead on those bytes, as Massif counts it.
    profile::Time time = 0;
    size_t steps = 0;  // How many of the profile's steps lead up to it.
};

struct HeapTotals {
    base::Table<profile::SiteId, SiteTotals> sites;
    base::Table<profile::ProcessId, HeapPeak> peaks;
};

HeapTotals sum_heap(const profile::Profile& profile);

// The bytes that each site of one process holds after the profile's first `steps` steps.
base::Table<profile::SiteId, int64_t> live_bytes(const profile::Profile& profile,
                                                 profile::ProcessId process, size_t steps);

}  // namespace sonde::analysis
