// Why a process is as big as it is: its most resident memory, in parts that add up.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "analysis/selection.h"

namespace sonde::analysis {

struct Residency {
    enum Part { heap, overhead, mappings, static_data, stacks, files, profiler, unexplained };
    static constexpr std::array<std::string_view, 8> part_keys = {
        "heap",   "overhead", "mappings", "static_data",
        "stacks", "files",    "profiler", "unexplained"};

    profile::ProcessId process{};
    profile::Time time = 0;  // When the parts were measured.
    int64_t highest = 0;     // Their sum.
    std::array<int64_t, part_keys.size()> parts{};
    int64_t requested = 0;  // The live blocks' bytes at that time.
    int64_t untouched = 0;  // Of those, at least so many were not resident.
    // The heap was much larger at its own peak, which is at another time.
    bool misses_heap_peak = false;
};

// Whether a process began with blocks that it was not seen to allocate: by a fork or an attach.
bool has_older_blocks(const profile::Profile& profile, profile::ProcessId process);

// Nothing if the process's memory was never split within the selection's window.
std::optional<Residency> residency_of(const Selection& selection, profile::ProcessId process);

// That of the process with the highest heap or, failing that, of the largest one.
std::optional<Residency> main_residency(const Selection& selection);

}  // namespace sonde::analysis
