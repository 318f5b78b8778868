#pragma once

#include <string>

#include "cli/input.h"
#include "cli/viewer_input.h"

namespace sonde::cli {

struct ViewCommandOptions {
    InputOptions input;
    ViewerOptions viewer;
    std::string port;  // Empty for a free one.
    bool no_open = false;
};

// Serves until it is interrupted, and then ends the process.
[[noreturn]] int view(const ViewCommandOptions& options);

}  // namespace sonde::cli
