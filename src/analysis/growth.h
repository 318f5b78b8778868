// Which lines gained live memory between two moments. A leak gains it steadily.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/sources.h"

namespace sonde::analysis {

enum class Trend { flat, shrinking, steady, uneven, jump, levelled };

// Judges live bytes at equally spaced moments.
Trend trend_of(std::span<const int64_t> series);

struct Gain {
    std::vector<int64_t> series;  // Live bytes at the start, and after each tenth of the time.
    int64_t blocks = 0;

    int64_t bytes() const;
};

struct Growth {
    profile::Pool pool{};
    profile::Time from = 0;
    profile::Time to = 0;
    bool skips_start_up = false;  // These two say where a default was chosen.
    bool skips_teardown = false;
    Gain all;
    Sources grown;            // Its measure's total is the sum of all lines that grew.
    std::vector<Gain> gains;  // For each of the top sources.
    Sources shrunk;           // With positive values.

    double per_second(int64_t bytes) const;
};

// Sums the process with the highest peak, and the selected ones that last until `to`. Without a
// window it leaves out the first fifth of that process's life, and what it frees as it exits.
// `metric` is as for `pool_of`.
Growth growth(const Selection& selection, const Origins& origins, std::string_view metric,
              const Listing& listing);

}  // namespace sonde::analysis
