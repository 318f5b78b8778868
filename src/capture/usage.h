#pragma once

#include <absl/container/flat_hash_map.h>

#include "capture/processes.h"

namespace sonde::capture {

// Notes each process's resident size: often while it is young, and only when it has changed.
class UsagePoller {
public:
    UsagePoller(Journal& journal, ProcessTable& processes)
        : journal_(journal), processes_(processes) {}

    void poll_if_due(profile::Time now);
    profile::Time next_due() const { return next_due_; }

private:
    struct Watch {
        profile::Usage last;
        profile::Time due = 0;
    };

    void poll(Process& process, Watch& watch, profile::Time now);

    Journal& journal_;
    ProcessTable& processes_;
    absl::flat_hash_map<ProcessPointer, Watch> watches_;
    profile::Time next_due_ = 0;
};

}  // namespace sonde::capture
