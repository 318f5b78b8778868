// One process's heap, or its mapped pages, over time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/selection.h"

namespace sonde::analysis {

// Massif's clocks: wall time, or the bytes that have been allocated and freed.
enum class TimeUnit { milliseconds, bytes };

struct TimelineOptions {
    TimeUnit unit = TimeUnit::milliseconds;
    bool stacks = false;  // Fill in `Snapshot::stacks`.
};

struct Snapshot {
    profile::Time time = 0;
    int64_t position = 0;  // On the chosen clock: ns, or bytes.
    int64_t useful = 0;    // Requested bytes.
    int64_t extra = 0;
    int64_t stacks = 0;
    int64_t resident = 0;  // As it was last measured, or 0.
    size_t steps = 0;      // How many of the profile's steps lead up to it.

    int64_t total() const;
};

struct Timeline {
    struct Resident {
        int64_t position = 0;
        int64_t bytes = 0;
    };
    struct Mark {
        profile::Time time = 0;
        int64_t position = 0;
        std::string name;
    };

    TimelineOptions options;
    Measure measure;  // `peak` or `mapped`.
    profile::Pool pool{};
    profile::ProcessId process{};
    std::vector<Snapshot> points;  // The start, every step and the end.
    size_t peak = 0;               // An index into `points`.
    std::vector<size_t>
        snapshots;  // At most `most_snapshots` of those, with the peak and the ends.
    std::vector<Resident> resident;
    std::vector<Mark> marks;
};

inline constexpr size_t most_snapshots = 100;

// The pool of the metric `peak`, which is the default, or `mapped`. Throws base::Error for another
// metric, or if the recording lacks this one. `view` is for the message.
profile::Pool pool_of(const Selection& selection, std::string_view metric, std::string_view view);

// The selected process with the highest peak or, if none allocated, the last with a heap.
profile::ProcessId main_process(const Selection& selection, profile::Pool pool);

Timeline timeline(const Selection& selection, std::string_view metric,
                  const TimelineOptions& options);

// The index of the point that --at means: a mark, "peak", a snapshot's number or a time. Empty text
// is the peak. Throws base::Error.
size_t find_point(const Selection& selection, const Timeline& timeline, const std::string& text);

// What was live at a point, by stack.
Costs live_at(const Selection& selection, const Timeline& timeline, size_t point);

}  // namespace sonde::analysis
