#include "capture/recorder.h"

#include <unistd.h>

#include <random>

#include "base/text.h"
#include "capture/last_names.h"
#include "capture/surroundings.h"
#include "capture/usage.h"

namespace sonde::capture {
namespace {

constexpr profile::Time flush_interval = 400 * millisecond;

profile::Run describe_run(const Options& options, const Sources& sources, const Clock& clock) {
    profile::Run run = describe_surroundings(options, clock);
    run.sampler = sources.samples_with_perf()     ? "perf"
                  : sources.samples_with_timers() ? "timer"
                                                  : "";
    run.frequency = run.sampler.empty() ? 0 : options.frequency;
    run.tracks_heap = options.heap;
    run.tracks_pages = options.pages;
    run.heap_sample = options.heap_sample;
    run.is_attached = options.pid != 0;
    if (options.rotation != 0) {
        const uint64_t random = std::random_device()();
        run.id = static_cast<uint64_t>(clock.to_unix(0)) ^ random << 32;
    }
    return run;
}

}  // namespace

Recorder::Recorder(const Options& options, Sources& sources, const Clock& clock, OutputFile& file,
                   RecordingWriter::Settings writing, pid_t pid, int wake_on)
    : options_(options),
      sources_(sources),
      clock_(clock),
      run_(describe_run(options, sources, clock)),
      processes_(journal_, [this](const Process& process) { note_if_unseen(process); }),
      samples_(journal_, sources.catalog, processes_,
               run_.frequency != 0 ? second / run_.frequency : 0),
      namer_([&options](std::string_view line) { options.say(line, true); }, options.keeps_source),
      output_(file, std::move(writing)),
      doorbell_(sources.session ? &sources.session->control().doorbell : nullptr),
      next_rotation_(options.rotation != 0 ? options.delay + options.rotation : INT64_MAX) {
    doorbell_.watch(wake_on);
    if (sources.perf) {
        perf_.emplace(*sources.perf, journal_, sources.catalog, processes_, samples_, clock);
        for (const int descriptor : sources.perf->descriptors()) doorbell_.watch(descriptor);
    }
    if (sources.session) agents_.emplace(*sources.session, heap_context(pid), unseen_heaps_);
    if (options.wall) {
        wall_.emplace(journal_, sources.catalog, processes_, samples_, second / options.frequency,
                      sources.samples_with_perf());
    }
    if (options.delay != 0) set_paused(true);
    is_delayed_ = options.delay != 0;
    if (sources.command_obstacle != wire::Obstacle::none) {
        unseen_heaps_.add(sources.command_obstacle, pid,
                          std::string(base::file_name(options.command[0])));
    }
    if (run_.is_attached || (!perf_ && !agents_)) {
        Process& process = *processes_.find_or_add(pid, 0);
        process.row.heap_seen = agents_ && options.heap;  // Even if it never allocates.
        process.has_agent = agents_.has_value();
        processes_.update(process);
        if (run_.is_attached) start_usage(process);
    }
    if (run_.is_attached && perf_) perf_->attach(pid);
}

AgentContext Recorder::heap_context(pid_t pid) {
    Session& session = *sources_.session;
    return {.journal = journal_,
            .catalog = sources_.catalog,
            .processes = processes_,
            .clock = clock_,
            .catch_up = [this] { catch_up(); },
            .on_sample = [this](const AgentContext::Sample& sample) { add_agent_sample(sample); },
            .set_paused = [this](bool is_paused) { set_paused(is_paused); },
            .settings = session.settings(),
            .sample_filter = options_.heap_sample != 0 ? &session.control().sampled : nullptr,
            .root = run_.is_attached ? pid : getpid(),
            .command = pid,
            .is_attached = run_.is_attached};
}

void Recorder::add_agent_sample(const AgentContext::Sample& sample) {
    if (sample.process.agent_cpu == 0 && sources_.samples_with_timers())
        timed_processes_.push_back(sample.process.shared_from_this());
    sample.process.agent_cpu += sample.value;
    if (perf_) perf_->deep_stacks().note_agent_sample(sample.tid);
    if (!sample.stack) return samples_.add_profiler_time(sample.value);
    const CpuSamples::Task task{sample.process, sample.tid};
    if (sample.stack == profile::StackId::empty)
        return samples_.add_remainder(task, clock_.now(), sample.value);
    samples_.add(task, clock_.now(), *sample.stack, sample.value);
}

// Timers miss the threads that glibc or a direct system call starts.
void Recorder::charge_unsampled_time() {
    if (!sources_.samples_with_timers() || run_.paused != 0 || paused_since_) return;
    for (const ProcessPointer& process : timed_processes_) {
        const profile::Usage& usage = process->usage.latest;
        const int64_t missing = usage.user_time + usage.system_time - process->agent_cpu;
        // A running thread's samples lag behind the kernel's count.
        const int64_t lag = process->has_ended()
                                ? std::max(process->agent_cpu / 50, 20 * millisecond)
                                : std::max(process->agent_cpu / 10, 50 * millisecond);
        if (missing <= lag) continue;
        process->agent_cpu += missing;
        samples_.add_remainder({*process, process->pid()}, usage.time, missing);
    }
    std::erase_if(timed_processes_,
                  [](const ProcessPointer& process) { return process->has_ended(); });
}

void Recorder::set_paused(bool is_paused) {
    is_delayed_ = false;
    if (is_paused == paused_since_.has_value()) return;
    catch_up();
    if (wall_) wall_->flush();
    if (perf_) perf_->flush(false);
    if (perf_) perf_->deep_stacks().clear();
    samples_.set_paused(is_paused);
    if (agents_) agents_->set_paused(is_paused);
    const profile::Time now = clock_.now();
    run_.paused += now - paused_since_.value_or(now);
    paused_since_ = is_paused ? std::optional(now) : std::nullopt;
}

void Recorder::obey(const Signals::Arrival& signal) {
    if (signal.asks_for_scan()) return scan_for_leaks(profile::LeakScan::Cause::request);
    if (!signal.is_for_recorder()) return;
    drain();
    set_paused(signal.asks_to_pause());
    options_.say(signal.asks_to_pause() ? "paused" : "resumed", false);
}

void Recorder::note_if_unseen(const Process& process) {
    // One that calls exec is named through its successor, or is the shell that brings the agent in.
    const bool is_silent =
        !process.is_fork && !process.has_agent && process.row.ending != profile::Ending::exec;
    if (is_silent && !sources_.has_explained_heap) {
        unseen_heaps_.add_silent(process.pid(), process.row.name);
    }
}

void Recorder::catch_up() {
    if (agents_) agents_->read_notices();
    if (perf_) perf_->drain();
}

void Recorder::drain() {
    catch_up();
    words_in_round_ = agents_ ? agents_->drain() : 0;
    namer_.submit(journal_.take_unnamed());
}

void Recorder::collect() {
    drain();
    const profile::Time now = clock_.now();
    if (is_delayed_ && now >= options_.delay) set_paused(false);
    if (wall_) next_look_ = wall_->poll_if_due(now);
    if (words_in_round_ != 0) last_heap_event_ = now;
    if (now >= next_poll_) next_poll_ = poll_usage_if_due(journal_, processes_, now);
    if (now >= next_rotation_) rotate();
    if (now < next_flush_) return;
    next_flush_ = now + flush_interval;
    flush(false);
    write();
}

void Recorder::wait() {
    const profile::Time now = clock_.now();
    // Heap events are dated by the round that reads them.
    const bool is_busy =
        agents_ && options_.heap && options_.heap_sample == 0 && now - last_heap_event_ < second;
    doorbell_.wait(std::min(is_busy ? now + millisecond : next_poll_, next_look_) - now);
}

void Recorder::scan_for_leaks(profile::LeakScan::Cause cause) {
    drain();
    if (agents_) agents_->inspect_all(cause);
}

void Recorder::flush(bool is_last) {
    if (perf_) {
        perf_->flush(is_last);
    } else {
        processes_.poll(clock_.now());
    }
    if (agents_) agents_->flush();
    if (wall_) wall_->flush();
    charge_unsampled_time();
    processes_.forget_ended(clock_.now());
    run_.profiler_cpu = samples_.profiler_cpu();
    run_.duration = clock_.now();
    if (paused_since_) run_.paused += run_.duration - std::exchange(*paused_since_, run_.duration);
    journal_.batch().run = run_;

    std::vector<profile::Warning> warnings = sources_.warnings;
    const auto add = [&](const std::vector<profile::Warning>& more) {
        warnings.insert(warnings.end(), more.begin(), more.end());
    };
    if (agents_ || options_.heap) add(agents_ ? agents_->warnings() : unseen_heaps_.warnings());
    for (profile::Warning warning : samples_.warnings()) {
        if (options_.rotation != 0) warning.text += " That is since the run began.";
        warnings.push_back(std::move(warning));
    }
    if (wall_) add(wall_->warnings());
    if (perf_) add(perf_->warnings());
    if (warnings != warnings_) journal_.batch().warnings = warnings_ = warnings;
}

void Recorder::write() {
    // The names first, so that they refer to no frame beyond the batch.
    store::Names names = namer_.take_names();
    namer_.submit(journal_.take_unnamed());
    output_.append(journal_.take_batch(), std::move(names));
}

void Recorder::rotate() {
    // The last period's file is finished with the recording.
    if (options_.duration && next_rotation_ >= *options_.duration) return;
    while (next_rotation_ <= clock_.now()) next_rotation_ += options_.rotation;
    flush(false);
    write();
    namer_.wait_until_done(30 * millisecond);  // Any longer, and the rings might fill.
    write();
    output_.rotate();
}

void Recorder::stop(const std::optional<profile::ExitStatus>& status) {
    run_.status = status;
    drain();
    drain();  // For a thread that was first heard of in the round before.
    if (agents_ && status) agents_->note_ending(*status);
    if (perf_) perf_->deep_stacks().clear();
    if (sources_.session) sources_.session->close();
    for (const ProcessPointer& process : processes_.running()) {
        poll_usage(journal_, processes_, *process, clock_.now(), Totals::now);
        const bool has_had_time = clock_.now() - process->row.start > 100 * millisecond;
        if (has_had_time) note_if_unseen(*process);
    }
    flush(true);
    write();
}

std::string Recorder::finish(const std::function<bool()>& is_hurried) {
    write_last_names(namer_, options_, is_hurried, [this] { write(); });
    output_.finish();
    return output_.last_path();
}

}  // namespace sonde::capture
