// The process images of the tree, and their threads. News of them comes from the kernel's perf
// records, from the agent, or from both, and is reconciled here so that an image's CPU samples and
// heap events belong to one row.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <sys/types.h>

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "capture/journal.h"

namespace sonde::capture {

// What has been read of a process's use of the machine.
struct UsageHistory {
    profile::Usage latest;
    profile::Usage baseline;  // The kernel's totals when the image began.
    profile::Usage totals;    // And when they were last read.
    // The kernel keeps some totals only for each thread, and only while it lives.
    absl::flat_hash_map<pid_t, std::array<uint64_t, 6>> by_thread;
    profile::Time sizes_due = 0;
    profile::Time totals_due = 0;
};

struct Process : std::enable_shared_from_this<Process> {
    struct Thread {
        std::string name;
        std::optional<profile::ThreadId> id;
        bool was_missing = false;  // At the last look for ended threads.
    };

    pid_t pid() const { return static_cast<pid_t>(row.pid); }
    bool has_ended() const { return row.ending != profile::Ending::none; }

    profile::Process row;
    // A forked image gets its row when it first has something to show. Most call exec before that.
    std::optional<profile::ProcessId> id;
    bool is_fork = false;
    bool has_said_hello = false;
    bool has_agent = false;  // It has said hello, or was forked from one that has.
    int execs_begun = 0;     // Of programs that will send no news, less those that failed to start.
    UsageHistory usage;
    int64_t agent_cpu = 0;  // All that its agent's samples have accounted for.
    absl::flat_hash_map<pid_t, Thread> threads;
    profile::Time threads_swept_at = 0;
    size_t threads_alive = 0;                   // At that time.
    absl::flat_hash_set<pid_t> running;         // The threads that the kernel has told of.
    std::optional<profile::Time> code_read_at;  // Where it comes from /proc instead.
    AddressSpace code;                          // As the kernel has told of it.
};

using ProcessPointer = std::shared_ptr<Process>;

class ProcessTable {
public:
    // `on_end` hears of each image that ends.
    ProcessTable(Journal& journal, std::function<void(const Process&)> on_end)
        : journal_(journal), on_end_(std::move(on_end)) {}

    // Null if no running image has this id.
    ProcessPointer find(pid_t pid) const;
    // The same, but it adds a process that nothing has announced.
    ProcessPointer find_or_add(pid_t pid, profile::Time time);
    std::vector<ProcessPointer> running() const;

    // From the kernel.
    void on_fork(pid_t parent, pid_t parent_tid, pid_t pid, pid_t tid, profile::Time time);
    ProcessPointer on_exec(pid_t pid, std::string name, profile::Time time);
    void on_rename(pid_t pid, pid_t tid, std::string name);
    void on_exit(pid_t pid, pid_t tid, profile::Time time);

    // From the agent, while the process waits.
    ProcessPointer on_hello(pid_t pid, pid_t parent, bool is_fork, profile::Time time,
                            bool tracks_heap = true);

    // Asks /proc for what the kernel does not report: exits and threads' names.
    void poll(profile::Time time);

    void end(pid_t pid, profile::Ending ending, profile::Time time);

    // Lets go of threads and processes that have ended, and tells the journal. Without it, a
    // service that starts one for each request would make the recorder grow for ever.
    void forget_ended(profile::Time now);

    // Writes its row again.
    void update(Process& process);

    profile::ProcessId id_of(Process& process);
    profile::ThreadId thread_id(Process& process, pid_t tid);

private:
    ProcessPointer begin(pid_t pid, const ProcessPointer& parent, profile::Time time);
    void describe(Process& process);
    void forget_ended_threads(Process& process, profile::Time now);
    void forget_thread(Process& process, pid_t tid);
    void rename(Process& process, pid_t tid, std::string name);

    Journal& journal_;
    std::function<void(const Process&)> on_end_;
    absl::flat_hash_map<pid_t, ProcessPointer> running_;
    std::vector<std::pair<std::weak_ptr<Process>, profile::ProcessId>> ended_;
    uint32_t process_count_ = 0;
    uint32_t thread_count_ = 0;
};

}  // namespace sonde::capture
