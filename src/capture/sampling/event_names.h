// perf's names for the events that the kernel can count.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sonde::capture {

struct EventKind {
    std::string name;  // As the user wrote it.
    std::string unit;  // "count" or "ns".
    // As in perf_event_attr.
    uint32_t type = 0;
    uint64_t config = 0;
    bool excludes_user = false;
    bool excludes_kernel = false;
};

// Without their aliases.
std::vector<std::string> event_names();

// A list such as "cycles:u,page-faults". Throws base::Error, with the nearest names, for an unknown
// one.
std::vector<EventKind> parse_events(std::string_view list);

}  // namespace sonde::capture
