// The kernel copies at most 65 kB of stack into a sample. A thread that goes deeper gets a perf
// event of its own that signals it, and the agent then walks the stack where it is.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "base/descriptor.h"
#include "capture/processes.h"

namespace sonde::capture {

class DeepStacks {
public:
    explicit DeepStacks(int64_t period) : period_(period) {}

    // A sample's stack was longer than its copy.
    void note_overflow(const Process& process, pid_t tid);

    // Whether the agent takes this thread's samples of user time. Ask once for each of the
    // kernel's.
    bool replaces_sample(pid_t tid);

    void note_agent_sample(pid_t tid);

    void clear() { threads_.clear(); }
    // After an exit or an exec.
    void forget(pid_t tid) { threads_.erase(tid); }

private:
    struct Thread {
        base::Descriptor event;  // Empty if it could not be had, or brought no samples.
        int64_t unanswered = 0;  // Samples left to the agent since it last sent one.
        int unpaid = 0;          // Signals that have been handled since the last top-up.
    };

    int64_t period_;
    absl::flat_hash_map<pid_t, Thread> threads_;
};

}  // namespace sonde::capture
