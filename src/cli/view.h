#pragma once

#include <string>
#include <vector>

#include "cli/input.h"
#include "server/opened.h"

namespace sonde::cli {

// What `view` and the HTML export share.
struct ViewerOptions {
    std::vector<std::string> baseline;
    std::vector<std::string> source_map;
    std::vector<std::string> source_directories;
};

// Reads the files and the baseline. Throws base::Error.
server::Opened open_for_viewer(const InputOptions& input, const ViewerOptions& viewer);

struct ViewCommandOptions {
    InputOptions input;
    ViewerOptions viewer;
    std::string port;  // Empty for a free one.
    bool no_open = false;
};

// Serves until it is interrupted, and then ends the process.
[[noreturn]] int view(const ViewCommandOptions& options);

}  // namespace sonde::cli
