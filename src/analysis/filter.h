#pragma once

#include <string>

#include "analysis/suppressions.h"
#include "profile/profile.h"

namespace sonde::analysis {

// The part of a profile to look at. An empty field keeps everything.
struct Filter {
    std::string process;  // A process id, or a name with wildcards.
    std::string thread;   // A thread id, or a name with wildcards.
    std::string from;     // A time or a mark, as `find_moment` reads them.
    std::string to;
    Suppressions suppressions;  // They apply to `unfreed` and to the leak scans' metrics.

    bool keeps_all() const {
        return process.empty() && thread.empty() && from.empty() && to.empty();
    }
};

// What a filter keeps. A process is kept only if it has a thread that the filter asks for.
struct Tasks {
    base::Table<profile::ProcessId, bool> processes;
    base::Table<profile::ThreadId, bool> threads;
};

// Throws base::Error, listing what there is, if the filter matches nothing.
Tasks select_tasks(const profile::Profile& profile, const Filter& filter);

}  // namespace sonde::analysis
