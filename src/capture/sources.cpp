#include "capture/sources.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "capture/attach/injection.h"
#include "capture/clock.h"
#include "capture/heap/unseen_heaps.h"
#include "capture/process/launch.h"
#include "capture/process/proc.h"
#include "capture/process/tracing.h"
#include "wire/executable.h"

namespace sonde::capture {
namespace {

wire::Settings settings_of(const Options& options, const Sources& sources) {
    return {.tracks_heap = options.heap,
            .tracks_pages = options.pages,
            .sample_bytes = options.heap_sample,
            .period = options.cpu ? static_cast<uint64_t>(second / options.frequency) : 0,
            .uses_timers = options.cpu && !sources.samples_with_perf(),
            .announces_forks = options.wall && !sources.perf};
}

void go_without_heap(Sources& sources, std::string_view cause, std::string remedy) {
    sources.session.reset();
    sources.has_explained_heap = true;
    sources.warnings.push_back({"heap-not-visible",
                                fmt::format("the heap is not in this recording: {}.", cause),
                                std::move(remedy)});
}

void open_session(const Options& options, Sources& sources) {
    const std::string agent =
        find_agent(options.heap ? AgentKind::with_allocator : AgentKind::light);
    sources.session = std::make_unique<Session>(settings_of(options, sources));
    try {
        sources.session->open_for_launch(agent);
        sources.session->control().is_paused = options.delay != 0;
    } catch (const base::Error& error) {
        sources.session.reset();
        if (options.heap)
            go_without_heap(sources, error.what(), "Lift that limit, and record again.");
        return;
    }
    wire::Obstacle obstacle = wire::check_access(sources.session->preload(), environ);
    if (obstacle == wire::Obstacle::none) {
        obstacle =
            wire::inspect_executable(AT_FDCWD, find_program(options.command.front()).c_str());
    }
    sources.command_obstacle = obstacle;
    if (obstacle != wire::Obstacle::none) sources.session.reset();
}

// Returns why the CPU is not sampled with perf events, if that was not the user's choice.
std::string open_perf(const Options& options, Sources& sources) {
    const bool wants_samples = options.cpu && options.sampler != Sampler::timer;
    try {
        sources.perf =
            std::make_unique<PerfStream>(wants_samples ? options.frequency : 0, options.events);
    } catch (const base::Error& error) {
        if (options.sampler == Sampler::perf || !options.events.empty()) {
            throw base::Error(fmt::format("cannot sample with perf events: {}. `sonde doctor` says "
                                          "what this machine allows.",
                                          error.what()),
                              base::status_recording_failed);
        }
        if (wants_samples) return error.what();
    }
    return {};
}

void explain_sampler(const Options& options, Sources& sources, const std::string& refusal,
                     std::string_view obstacle) {
    if (!options.cpu || sources.samples_with_perf()) return;
    if (sources.samples_with_timers()) {
        sources.warnings.push_back(
            {"timer-sampler", refusal.empty()
                                  ? "CPU time was sampled with timers, at the kernel's tick."
                                  : fmt::format("CPU time was sampled with timers: {}.", refusal)});
        return;
    }
    const std::string cause = fmt::format("{}{}timers need Sonde's library, but {}", refusal,
                                          refusal.empty() ? "" : ", and ", obstacle);
    const std::string remedy = "Allow perf events: `sonde doctor` says how.";
    sources.warnings.push_back(
        {"cpu-not-sampled", fmt::format("CPU time is not in this recording: {}.", cause), remedy});
}

}  // namespace

void open_for_launch(const Options& options, Sources& sources) {
    const std::string refusal = open_perf(options, sources);
    open_session(options, sources);
    const bool is_command = sources.command_obstacle != wire::Obstacle::none;
    explain_sampler(options, sources, refusal,
                    is_command ? explain(sources.command_obstacle).cause
                               : "its shared memory could not be made");
}

void open_for_attach(const Options& options, Sources& sources) {
    if (!base::open_for_reading(proc_path(options.pid, "maps"))) fail_as_refused(options.pid);
    const std::string refusal =
        options.cpu && options.sampler != Sampler::timer ? open_perf(options, sources) : "";
    const wire::Settings settings = settings_of(options, sources);
    std::string obstacle;
    try {
        if (settings.tracks_heap || settings.uses_timers)
            sources.session = inject_agent(options.pid, settings, sources.catalog);
    } catch (const base::Error& error) {
        const std::string_view text = error.what();
        if (!sources.samples_with_perf() && !options.wall) fail_to_attach(options.pid, text);
        const size_t end = std::min(text.find(". "), text.size());
        obstacle = text.substr(0, end);
        if (options.heap)
            go_without_heap(sources, obstacle,
                            std::string(text.substr(std::min(end + 2, text.size()))));
    }
    explain_sampler(options, sources, refusal, obstacle);
}

}  // namespace sonde::capture
