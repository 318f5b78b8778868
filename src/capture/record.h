#pragma once

#include <string>

#include "capture/options.h"
#include "profile/run.h"

namespace sonde::capture {

struct Outcome {
    int status = 0;  // For Sonde to exit with.
    bool should_die_of_sigint = false;
    std::string path;  // Where the recording can be read back. Empty if it cannot.
    std::optional<profile::ExitStatus> ending;  // The command's own, if it has ended.
    std::vector<profile::Warning> warnings;     // Of a translated run, as in its recording.
};

// Records the command or the running process. Throws base::Error if that does not start.
Outcome record(const Options& options);

}  // namespace sonde::capture
