// The lines that hold the most of a timeline's bytes, and how much each holds over time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "analysis/origins.h"
#include "analysis/timeline.h"

namespace sonde::analysis {

// Indices into `Timeline::points`, for a chart that holds each value until the next. With the
// highest and the last point of each stretch of time, it loses neither a spike nor the fall after
// one.
std::vector<size_t> charted_points(const Timeline& timeline);

struct SiteHistory {
    profile::SourceLine place;
    std::vector<int64_t> bytes;  // At each of `Timeline::snapshots`.
};

// By the most that each holds at any snapshot, descending.
std::vector<SiteHistory> site_histories(const Selection& selection, const Origins& origins,
                                        const Timeline& timeline, size_t most_sites);

}  // namespace sonde::analysis
