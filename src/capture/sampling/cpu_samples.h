// Where every sampler puts its CPU time.
#pragma once

#include "capture/processes.h"

namespace sonde::capture {

class CpuSamples {
public:
    struct Task {
        Process& process;
        pid_t tid;
    };

    // `period` is 0 if the CPU is not sampled.
    CpuSamples(Journal& journal, ModuleCatalog& catalog, ProcessTable& processes, int64_t period);

    // `count` is as in profile::Sample.
    void add(Task task, profile::Time time, profile::StackId stack, int64_t value,
             uint32_t count = 1);
    // For any other metric.
    void add(Task task, profile::Sample sample);
    // What a thread ran after its last sample.
    void add_remainder(Task task, profile::Time time, int64_t value);
    void add_profiler_time(int64_t value) { profiler_cpu_ += is_paused_ ? 0 : value; }

    // While paused, everything is dropped.
    void set_paused(bool is_paused) { is_paused_ = is_paused; }
    bool is_paused() const { return is_paused_; }

    int64_t profiler_cpu() const { return profiler_cpu_; }
    std::vector<profile::Warning> warnings() const;

private:
    Journal& journal_;
    ModuleCatalog& catalog_;
    ProcessTable& processes_;
    int64_t period_;
    profile::MetricId metric_{};
    bool is_paused_ = false;
    int64_t total_ = 0;
    int64_t remainders_ = 0;
    int64_t profiler_cpu_ = 0;
};

}  // namespace sonde::capture
