// What the writers of live findings have in common.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "profile/findings.h"

namespace sonde::render {

// Takes whole lines that are about one process.
using FindingOutput = std::function<void(uint32_t pid, std::string_view text)>;

struct FindingOptions {
    bool is_quiet = false;      // Only errors, loss records, descriptors and crashes.
    bool lists_errors = false;  // -s
    bool generates_suppressions = false;
    bool checks_definedness = false;
    bool tracks_origins = false;
    bool demangles = true;
    // --fullpath-after. If there are any, files have their paths, less the first of these that is
    // in them and all before it.
    std::vector<std::string> path_cuts;
    std::string begin_marker;  // --error-markers. A line before each error, and one after.
    std::string end_marker;
    std::string version;  // Sonde's.
};

}  // namespace sonde::render
