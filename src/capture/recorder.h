// Moves what the sources report through the collectors into the file.
#pragma once

#include <optional>

#include "capture/agents/agent_collector.h"
#include "capture/agents/doorbell.h"
#include "capture/naming/namer.h"
#include "capture/output.h"
#include "capture/process/signals.h"
#include "capture/sampling/perf_collector.h"
#include "capture/sampling/wall_sampler.h"
#include "capture/sources.h"

namespace sonde::capture {

class Recorder {
public:
    // `wake_on` is a descriptor whose news ends a `wait`.
    Recorder(const Options& options, Sources& sources, const Clock& clock, OutputFile& file,
             RecordingWriter::Settings writing, pid_t pid, int wake_on);

    // Reads what is ready. Throws base::Error if the file cannot be written.
    void collect();

    // Sleeps until there is work, or a moment has passed.
    void wait();

    // Scans every running process.
    void scan_for_leaks(profile::LeakScan::Cause cause);

    // Scans, pauses or resumes, if that is what the signal asks for.
    void obey(const Signals::Arrival& signal);

    bool has_running_process() const { return !processes_.running().empty(); }

    // Reads what is left, and lets any process that still runs go.
    void stop(const std::optional<profile::ExitStatus>& status);

    // After `stop`. Completes the file once all is named, and returns its path. It asks
    // `is_hurried` now and then.
    std::string finish(const std::function<bool()>& is_hurried);

private:
    void note_if_unseen(const Process& process);
    AgentContext heap_context(pid_t pid);
    void add_agent_sample(const AgentContext::Sample& sample);
    void set_paused(bool is_paused);
    void charge_unsampled_time();
    void catch_up();
    void drain();
    void flush(bool is_last);
    void write();
    void rotate();

    const Options& options_;
    Sources& sources_;
    const Clock& clock_;
    profile::Run run_;
    Journal journal_;
    UnseenHeaps unseen_heaps_;
    ProcessTable processes_;
    CpuSamples samples_;
    std::optional<PerfCollector> perf_;
    std::optional<WallSampler> wall_;
    std::optional<AgentCollector> agents_;
    std::vector<ProcessPointer> timed_processes_;
    Namer namer_;
    Output output_;
    std::vector<profile::Warning> warnings_;  // As last written.
    Doorbell doorbell_;
    profile::Time next_flush_ = 0;
    profile::Time next_rotation_;
    profile::Time next_poll_ = 0;
    profile::Time next_look_ = INT64_MAX;
    std::optional<profile::Time> paused_since_;
    bool is_delayed_ = false;
    profile::Time last_heap_event_ = 0;
    uint64_t words_in_round_ = 0;
};

}  // namespace sonde::capture
