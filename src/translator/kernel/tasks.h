// Threads and processes: their start and their end.
#pragma once

#include "translator/kernel/system_calls.h"

namespace sonde::translator {

// For fork, vfork, clone and clone3.
long start_task(Thread& thread, SystemCall call);
// For exit and exit_group.
long end_task(Thread& thread, const SystemCall& call);

}  // namespace sonde::translator
