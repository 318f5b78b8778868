#pragma once

#include "capture/processes.h"

namespace sonde::capture {

// Notes a process's resident size, if it has changed.
void poll_usage(Journal& journal, ProcessTable& processes, Process& process, profile::Time now);

// Does so for every process that is due: often while it is young. Returns when to call again.
profile::Time poll_usage_if_due(Journal& journal, ProcessTable& processes, profile::Time now);

}  // namespace sonde::capture
