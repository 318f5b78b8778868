#pragma once

#include <string>

#include "capture/options.h"

namespace sonde::capture {

struct Outcome {
    int status = 0;    // For Sonde to exit with.
    std::string path;  // Where the recording can be read back. Empty if it cannot.
};

// Runs the command and records it. Throws base::Error if it does not start.
Outcome record(const Options& options);

}  // namespace sonde::capture
