// The samples behind a metric, for the analyses that need their times or counts, which a
// selection's charges leave out.
#pragma once

#include <algorithm>
#include <string_view>

#include "analysis/selection.h"

namespace sonde::analysis {

// Which stored metrics add up to a metric. None, for one that comes from the heap's rows.
struct MetricParts {
    base::Table<profile::MetricId, uint8_t> is_part;
    bool counts_samples = false;  // It adds up their counts, not their values.
};

inline MetricParts parts_of(const profile::Profile& profile, std::string_view metric) {
    const bool is_stored = std::ranges::count(profile.metrics, metric, &profile::Metric::name) > 0;
    MetricParts parts{.counts_samples = !is_stored && metric == "samples"};
    const bool is_wall = !is_stored && metric == "wall";
    for (const profile::Metric& row : profile.metrics) {
        parts.is_part.add(row.name == metric || (parts.counts_samples && row.name == "cpu") ||
                          (is_wall && std::ranges::count(parts_of_wall, row.name) > 0));
    }
    return parts;
}

inline bool is_of_samples(const profile::Profile& profile, std::string_view metric) {
    return std::ranges::count(parts_of(profile, metric).is_part, 1) > 0;
}

// Calls `visit(sample, value)` for each selected sample of a metric.
template <class Visit>
void for_each_sample(const Selection& selection, std::string_view metric, Visit visit) {
    const MetricParts parts = parts_of(selection.profile(), metric);
    for (const profile::Sample& sample : selection.profile().samples) {
        if (parts.is_part[sample.metric] && selection.has(sample)) {
            visit(sample, parts.counts_samples ? int64_t{sample.count} : sample.value);
        }
    }
}

}  // namespace sonde::analysis
