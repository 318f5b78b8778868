#pragma once

#include <string>
#include <string_view>

#include "symbols/symbolizer.h"

namespace sonde::symbols {

// Both are empty if no server is set or none has the file.
struct Download {
    std::string path;  // In debuginfod's cache.
    std::string problem;
};

// Asks the servers in DEBUGINFOD_URLS, and takes the time spent off `search.download_limit`.
// `subject` names the file in progress messages.
Download download_debug_file(const std::string& build_id, std::string_view subject,
                             DebugSearch& search);

}  // namespace sonde::symbols
