// Turns the kernel's records into processes, mappings and CPU samples.
#pragma once

#include "capture/clock.h"
#include "capture/processes.h"
#include "capture/sampling/cpu_samples.h"
#include "capture/sampling/deep_stacks.h"
#include "capture/sampling/perf_stream.h"
#include "capture/stack_walker.h"

namespace sonde::capture {

class PerfCollector {
public:
    PerfCollector(PerfStream& stream, Journal& journal, ModuleCatalog& catalog,
                  ProcessTable& processes, CpuSamples& samples, const Clock& clock);

    // Follows a running process. Throws base::Error, with a clause that names the cause.
    void attach(pid_t pid);

    void drain();

    // Charges threads with the time that could not be sampled.
    void flush(bool is_last);

    DeepStacks& deep_stacks() { return deep_stacks_; }
    std::vector<profile::Warning> warnings() const;

private:
    // A kernel thread's CPU time, through all the images that it runs.
    struct Account {
        ProcessPointer process;
        int64_t counted = 0;      // All of it. Known once the thread has exited.
        int64_t charged = 0;      // To samples, Sonde's own included.
        int64_t system_time = 0;  // The part of `charged` that came from /proc.
        int64_t remainder = 0;    // The part of `counted` that was too short for another sample.
        std::optional<profile::Time> exit;
        pid_t starter = 0;  // The thread that started it.
        uint32_t ended_children = 0;
    };

    void read(const PerfRecord& record, profile::Time time, int source);
    void read_sample(const PerfRecord& record, profile::Time time, int source);
    void read_mapping(const PerfRecord& record, profile::Time time);
    void read_name(const PerfRecord& record, profile::Time time);
    void read_task(const PerfRecord& record, profile::Time time);
    void note_ended_child(pid_t tid);
    void read_total(const PerfRecord& record);
    StackWalker::Walk walk_user_stack(RecordFields& fields, const Process& process, pid_t tid,
                                      bool is_in_kernel);
    void settle(pid_t tid, Account& account);
    void charge_to_kernel(pid_t tid, Account& account, int64_t value, profile::Time time);
    profile::StackId under_kernel(profile::StackId stack, std::string_view chain = {});

    PerfStream& stream_;
    Journal& journal_;
    ModuleCatalog& catalog_;
    ProcessTable& processes_;
    CpuSamples& samples_;
    const Clock& clock_;
    StackWalker walker_;
    absl::flat_hash_map<pid_t, Account> accounts_;
    absl::flat_hash_map<pid_t, base::Descriptor> kept_originals_;
    DeepStacks deep_stacks_;
    std::vector<profile::MetricId> further_metrics_;
    std::optional<bool> can_name_kernel_;
    uint64_t lost_samples_ = 0;
    uint64_t lost_news_ = 0;
    bool was_throttled_ = false;
    std::string hidden_program_;  // One whose events the kernel took away.
};

}  // namespace sonde::capture
