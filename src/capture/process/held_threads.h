// Keeps a process's threads still. Most are stopped with ptrace. But a stop makes a long write
// return early, so a thread that waits in one is left there, and only watched.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "capture/process/tracing.h"

namespace sonde::capture {

// For a tracer (see `as_tracer`), unless the process has no other thread than `spared`.
class HeldThreads {
public:
    // A thread for which `is_in_the_way` holds runs on, and is stopped again a little later. Throws
    // base::Error, with a clause that names the cause.
    HeldThreads(pid_t pid, pid_t spared,
                const std::function<bool(const ThreadState&)>& is_in_the_way = {});

    // Of a watched thread, only the registers that its system call uses are known.
    const std::vector<ThreadState>& states() const { return states_; }

    // Whether no watched thread has run since.
    bool are_still() const;

private:
    bool watch_if_fragile(pid_t tid);

    std::vector<Tracee> stopped_;
    std::vector<std::pair<pid_t, std::string>> watched_;
    std::vector<ThreadState> states_;
};

}  // namespace sonde::capture
