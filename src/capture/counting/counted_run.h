#pragma once

#include <optional>

#include "capture/record.h"
#include "wire/counts.h"

namespace sonde::capture {

struct Counting {
    bool simulates_caches = false;
    bool simulates_branches = false;
    bool measures_time = false;
    std::optional<wire::CacheGeometry> i1;  // This CPU's, unless given.
    std::optional<wire::CacheGeometry> d1;
    std::optional<wire::CacheGeometry> ll;
    std::vector<std::string> only;
    bool starts_stopped = false;
    bool starts_toggled_off = false;
    uint32_t most_contexts = 0;
    uint64_t code_cache_bytes = 0;  // 0 for the translator's own choice.
};

// Runs the command and counts. Throws base::Error if it does not start.
Outcome run_counted(const Options& options, const Counting& counting);

}  // namespace sonde::capture
