// perf-PID.map, in which a process names the code that it generates: lines of "START SIZE name".
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace sonde::symbols {

struct JitEntry {
    uint64_t start = 0;
    uint64_t end = 0;
    std::string_view name;
};

// Nothing for a line of another form.
std::optional<JitEntry> parse_jit_entry(std::string_view line);

}  // namespace sonde::symbols
