#pragma once

#include <string>

#include "capture/options.h"
#include "profile/run.h"

namespace sonde::capture {

struct Outcome {
    int status = 0;  // For Sonde to exit with.
    bool should_die_of_sigint = false;
    std::string path;  // Where the recording can be read back. Empty if it cannot.
    // These two are for a translated run: how the command ended, and the recording's warnings.
    std::optional<profile::ExitStatus> ending;
    std::vector<profile::Warning> warnings;
};

// Records the command or the running process. Throws base::Error if that does not start.
Outcome record(const Options& options);

}  // namespace sonde::capture
