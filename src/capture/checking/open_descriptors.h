// The descriptors that a process has open, as --track-fds shows them.
#pragma once

#include <sys/types.h>

#include <vector>

#include "profile/findings.h"

namespace sonde::capture {

// Highest first, all as if inherited. `tid` is of a live thread of the process.
std::vector<profile::LeftDescriptor> list_descriptors(pid_t pid, pid_t tid);

}  // namespace sonde::capture
