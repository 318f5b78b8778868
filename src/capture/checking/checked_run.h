#pragma once

#include "capture/checking/checking.h"
#include "capture/record.h"

namespace sonde::capture {

// Errors are counted as in an ErrorSummary, so leaks of the kinds in `error_leaks` are among them.
struct CheckTally {
    uint64_t errors = 0;
    uint64_t command_errors = 0;  // Those of the first process's last image.
    // The first process was killed or stopped at an error, so its status is not its own.
    bool has_killed_command = false;
    std::vector<profile::Warning> warnings;  // As in the recording.
};

struct CheckOutcome {
    Outcome outcome;  // Its status is the program's, whatever was found.
    CheckTally tally;
};

// Runs the command and checks it. `sink` is called on this thread, mostly while the program waits.
// Throws base::Error if a suppression file is bad, or the command does not start.
CheckOutcome run_checked(const Options& options, const Checking& checking,
                         profile::FindingSink& sink);

}  // namespace sonde::capture
