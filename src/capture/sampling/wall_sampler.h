// Where threads wait. The kernel's context-switch records carry no stack, and a signal would wake
// the thread, so the recorder looks from outside: /proc gives a waiting thread's system call, sp
// and pc, and its stack lies still. That leaves out rbp. Where a frame needs it the thread is
// stopped for a moment, until the frame's size is known.
#pragma once

#include "base/descriptor.h"
#include "capture/process/wait_reasons.h"
#include "capture/sampling/cpu_samples.h"
#include "capture/stack_walker.h"

namespace sonde::capture {

class WallSampler {
public:
    struct File {
        std::string path;
        base::Descriptor kept;
    };

    // `has_mappings` if something else keeps each process's `code` up to date.
    WallSampler(Journal& journal, ModuleCatalog& catalog, ProcessTable& processes,
                CpuSamples& samples, profile::Time period, bool has_mappings);

    // Looks at every thread, if it is time to. Returns when to call again.
    profile::Time poll_if_due(profile::Time now);

    // Writes the waits that are still going on.
    void flush();

    std::vector<profile::Warning> warnings() const;

private:
    struct Thread {
        ProcessPointer process;
        File wait_file;
        File schedule_file;
        bool is_listed = true;
        // The stop makes it run, and go back into the same wait, which then needs no second walk.
        bool was_stopped = false;
        bool is_waiting = false;
        std::optional<Wait> wait;  // The latest.
        uint64_t turns_at_walk = 0;
        std::array<uint64_t, 3> schedule{};  // Time run, time ready to run, and turns.
        std::optional<profile::StackId> stack;
        // Not yet written.
        profile::Time blocked = 0;
        profile::Time preempted = 0;
    };

    void open(pid_t tid, Thread& thread, const ProcessPointer& process);
    void look_at(pid_t tid, Thread& thread, profile::Time elapsed);
    std::optional<profile::StackId> find_stack(pid_t tid, Thread& thread);
    std::optional<StackWalker::Walk> walk_stopped(pid_t tid, Thread& thread);
    bool refresh_code(Process& process, profile::Time if_older_than);
    void write_blocked(pid_t tid, Thread& thread);
    void write(pid_t tid, Thread& thread);
    profile::StackId under(profile::StackId stack, std::string_view label);

    Journal& journal_;
    ModuleCatalog& catalog_;
    ProcessTable& processes_;
    CpuSamples& samples_;
    profile::Time period_;
    bool has_mappings_;
    profile::MetricId blocked_;
    profile::MetricId preempted_;
    StackWalker walker_;
    StackWalker::FrameSizes frame_sizes_;
    absl::flat_hash_map<pid_t, Thread> threads_;
    profile::Time now_ = 0;
    profile::Time next_due_ = 0;
    std::optional<profile::Warning> refusal_;
};

}  // namespace sonde::capture
