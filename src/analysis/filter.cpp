#include "analysis/filter.h"

#include <fnmatch.h>

#include <algorithm>
#include <vector>

#include "base/error.h"

namespace sonde::analysis {
namespace {

bool matches(const std::string& pattern, uint32_t id, const std::string& name) {
    return pattern.empty() || pattern == std::to_string(id) || pattern == name ||
           fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

// The tasks that a filter could have named, for when it names none.
class Candidates {
public:
    void add(uint32_t id, const std::string& name) {
        if (++count_ > listed) return;
        text_ += fmt::format("{}{} ({})", text_.empty() ? "" : ", ", id, name);
    }

    [[noreturn]] void fail(std::string_view kind, const std::string& pattern) const {
        base::fail("no {} matches '{}'. There are: {}{}.", kind, pattern,
                   text_.empty() ? "none" : text_,
                   count_ > listed ? fmt::format(" and {} more", count_ - listed) : "");
    }

private:
    static constexpr size_t listed = 12;
    size_t count_ = 0;
    std::string text_;
};

bool any(const std::vector<bool>& flags) {
    return std::find(flags.begin(), flags.end(), true) != flags.end();
}

}  // namespace

Tasks select_tasks(const profile::Profile& profile, const Filter& filter) {
    Tasks tasks;
    Candidates processes;
    for (const profile::Process& process : profile.processes) {
        tasks.processes.add(matches(filter.process, process.pid, process.name));
        processes.add(process.pid, process.name);
    }
    if (!filter.process.empty() && !any(tasks.processes)) processes.fail("process", filter.process);

    Candidates threads;
    for (const profile::Thread& thread : profile.threads) {
        const bool in_process = tasks.processes[thread.process];
        tasks.threads.add(in_process && matches(filter.thread, thread.tid, thread.name));
        if (in_process) threads.add(thread.tid, thread.name);
    }
    if (filter.thread.empty()) return tasks;
    if (!any(tasks.threads)) threads.fail("thread", filter.thread);

    tasks.processes.assign(profile.processes.size(), false);
    for (const profile::ThreadId id : profile.threads.ids()) {
        if (tasks.threads[id]) tasks.processes[profile.threads[id].process] = true;
    }
    return tasks;
}

}  // namespace sonde::analysis
