// Counts events in a command's runs, or in a running process.
#pragma once

#include <string>
#include <vector>

#include "capture/options.h"
#include "capture/stat/figures.h"

namespace sonde::capture {

struct StatOutcome {
    std::vector<std::string> command;
    pid_t pid = 0;  // If it was attached to.
    StatFigures figures;
    std::vector<profile::Warning> warnings;
    int status = 0;  // For Sonde to exit with.
    bool should_die_of_sigint = false;
};

// Of the options it uses `command` or `pid`, those that end a run, and `say`. Throws base::Error if
// counting does not start.
StatOutcome count_events(const Options& options, std::span<const EventKind> events, unsigned runs);

}  // namespace sonde::capture
