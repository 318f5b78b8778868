// Valgrind's suppression files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "capture/checking/checking.h"

namespace sonde::capture {

struct Suppression {
    struct Frame {
        enum class Kind : uint8_t { function, object, source, any_number };
        Kind kind{};
        std::string pattern;  // With * and ?.
        uint32_t line = 0;    // For `source`, or 0 for any.
    };

    std::string name;
    std::string file;
    uint32_t line = 0;  // Of its name.
    std::string kind;   // Without the tool: "Addr4".
    std::string extra;  // For Param and FishyValue, the line that names the argument.
    LeakKinds leak_kinds = all_leak_kinds;
    std::vector<Frame> frames;  // Innermost first.
};

// Those for other tools are left out. Both throw base::Error, with the file and the line.
std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& file);
std::vector<Suppression> read_suppressions(const std::vector<std::string>& files);

}  // namespace sonde::capture
