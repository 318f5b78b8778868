// The agent reports ids as its process sees them, which in a sandbox or a container are not
// Sonde's.
#pragma once

#include <sys/types.h>

#include "wire/events.h"

namespace sonde::capture {

// Throws base::Error unless /proc shows processes by the ids that Sonde's system calls use.
void check_proc();

// The process, under `root`, that sent a hello. It is `inner_pid` where none is found.
pid_t find_sender(pid_t root, pid_t inner_pid, uint32_t image, const wire::Hello& hello);

// A thread of that process. It is `inner_tid` if the thread has gone.
pid_t find_thread(pid_t pid, pid_t inner_tid);

}  // namespace sonde::capture
