#include "capture/sources.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "capture/attach/injection.h"
#include "capture/launch.h"
#include "capture/proc.h"
#include "capture/tracing.h"
#include "wire/executable.h"

namespace sonde::capture {
namespace {

wire::Settings settings_of(const Options& options) {
    return {.tracks_heap = options.heap,
            .tracks_pages = options.pages,
            .sample_bytes = options.heap_sample};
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
    sources.session = std::make_unique<Session>(settings_of(options));
    try {
        sources.session->open_for_launch(agent);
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

void open_perf(const Options& options, Sources& sources) {
    try {
        sources.perf = std::make_unique<PerfStream>(options.cpu ? options.frequency : 0);
    } catch (const base::Error& error) {
        if (!options.cpu) return;  // The agent tells of most processes too.
        const std::string remedy =
            "Run Sonde as root, set kernel.perf_event_paranoid to 2, or give the container "
            "CAP_PERFMON.";
        if (!options.heap) {
            throw base::Error(fmt::format("cannot sample the CPU: {}. {}", error.what(), remedy),
                              base::status_recording_failed);
        }
        sources.warnings.push_back(
            {"cpu-not-sampled", fmt::format("CPU time is not in this recording: {}.", error.what()),
             remedy});
    }
}

[[noreturn]] void fail_to_attach(pid_t pid, std::string_view cause) {
    throw base::Error(fmt::format("cannot attach to process {}: {}", pid, cause),
                      base::status_recording_failed);
}

}  // namespace

void open_for_launch(const Options& options, Sources& sources) {
    open_session(options, sources);
    open_perf(options, sources);
}

void open_for_attach(const Options& options, Sources& sources) {
    if (!base::open_for_reading(proc_path(options.pid, "maps"))) {
        const Refusal refusal = explain_refusal(options.pid);
        fail_to_attach(options.pid, fmt::format("{}. {}", refusal.cause, refusal.remedy));
    }
    if (options.cpu) open_perf(options, sources);
    if (!options.heap) return;
    try {
        sources.session = inject_agent(options.pid, settings_of(options), sources.catalog);
    } catch (const base::Error& error) {
        const std::string_view text = error.what();
        if (!sources.samples_cpu()) fail_to_attach(options.pid, text);
        const size_t end = std::min(text.find(". "), text.size());
        go_without_heap(sources, text.substr(0, end),
                        std::string(text.substr(std::min(end + 2, text.size()))));
    }
}

}  // namespace sonde::capture
