#include "capture/sources.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "capture/launch.h"
#include "wire/executable.h"

namespace sonde::capture {
namespace {

void open_session(const Options& options, Sources& sources) {
    sources.agent_path = find_agent();
    try {
        sources.session = std::make_unique<Session>(sources.agent_path);
    } catch (const base::Error& error) {
        sources.warnings.push_back(
            {"heap-not-visible",
             fmt::format("the heap is not in this recording: {}.", error.what()),
             "Lift that limit, and record again."});
        sources.agent_path.clear();
        return;
    }
    const std::string& name = options.command.front();
    wire::Obstacle obstacle = wire::check_access(sources.session->preload(), environ);
    if (obstacle == wire::Obstacle::none) {
        obstacle = wire::inspect_executable(AT_FDCWD, find_program(name).c_str());
    }
    if (obstacle == wire::Obstacle::none) return;
    sources.command_obstacle = obstacle;
    sources.session.reset();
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

}  // namespace

Sources::Sources(const Options& options) {
    if (options.heap) open_session(options, *this);
    open_perf(options, *this);
}

}  // namespace sonde::capture
