// Each process's resident size, CPU use, faults, context switches and I/O over time.
#pragma once

#include "capture/processes.h"

namespace sonde::capture {

// The totals are slower to read than the sizes, so they are otherwise read only when they are due.
enum class Totals : bool { if_due, now };

// Writes a row, if anything has changed.
void poll_usage(Journal& journal, ProcessTable& processes, Process& process, profile::Time now,
                Totals totals = Totals::if_due);

// Does so for every process that is due: often while it is young. Returns when to call again.
profile::Time poll_usage_if_due(Journal& journal, ProcessTable& processes, profile::Time now);

// For a process that was running already: its totals count from now.
void start_usage(Process& process);

}  // namespace sonde::capture
