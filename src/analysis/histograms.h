// How large blocks are, and how long they live.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "analysis/sources.h"

namespace sonde::analysis {

struct SizeBucket {
    uint64_t smallest = 0;  // Requested bytes.
    uint64_t largest = 0;
    int64_t allocations = 0;
    int64_t allocated = 0;
    int64_t at_peak = 0;
    std::vector<OriginCost> sites;  // The top ones under `Sizes::ranking`.
    int64_t ranked_total = 0;
};

struct Sizes {
    Measure ranking;
    std::vector<SizeBucket> buckets;  // From the smallest that is used to the largest.
};

// Both rank by `allocations`, the default, or by `allocated`. They throw base::Error for another
// metric, or if the recording has no heap.
Sizes sizes(const Selection& selection, const Origins& origins, std::string_view metric,
            size_t most_sites);

struct Lifetime {
    int64_t allocations = 0;
    int64_t allocated = 0;
    std::array<int64_t, profile::lifetime_classes> freed{};  // Blocks, by lifetime class.
    Amount alive;                                            // At the end.

    int64_t blocks() const;  // Freed or alive.
};

struct Lifetimes {
    Sources sources;
    std::vector<Lifetime> rows;  // For each of the top sources.
    Lifetime all;
};

Lifetimes lifetimes(const Selection& selection, const Origins& origins, std::string_view metric,
                    const Listing& listing);

}  // namespace sonde::analysis
