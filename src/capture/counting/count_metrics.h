// The recording's metric for each event that is counted.
#pragma once

#include <optional>
#include <vector>

#include "capture/journal.h"
#include "wire/counts.h"

namespace sonde::capture {

// A node's `calls` and its words, up to the last that adds up along a stack, are its columns.
class CountMetrics {
public:
    static constexpr size_t calls_column = 0;

    CountMetrics(Journal& journal, const wire::CountSettings& settings);

    const wire::CountSettings& settings() const { return settings_; }
    size_t column_count() const { return by_column_.size(); }
    size_t column_of(wire::Counted event) const { return 1 + settings_.word_of(event); }
    profile::MetricId of_column(size_t column) const { return by_column_[column]; }
    // Empty unless it is an event that instructions have, and is counted.
    std::optional<profile::MetricId> of_event(wire::Counted event) const;

private:
    wire::CountSettings settings_;
    std::vector<profile::MetricId> by_column_;
};

}  // namespace sonde::capture
