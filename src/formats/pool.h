// A sum that keeps every process and moment grows with the number of its files. A pooled one grows
// only with its distinct stacks. It has no clock, and the processes of one name are one process, as
// are their threads of one name. Only a peak is no sum: so for each name, the process with the
// highest stays itself. Every metric then has the same cost at every stack as it had before.
#pragma once

#include "profile/profile.h"

namespace sonde::formats {

// Whether it has only stacks: counts, checks, arcs and snapshots cannot be pooled.
bool can_pool(const profile::Profile& profile);

// It leaves the code as it is, and a pooled profile can be summed and pooled again.
void pool(profile::Profile& profile);

}  // namespace sonde::formats
