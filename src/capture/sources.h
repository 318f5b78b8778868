// The channels through which a target reports, opened before it runs. Where one is refused the
// recording goes on without it, and a warning says why.
#pragma once

#include <memory>

#include "capture/options.h"
#include "capture/perf_stream.h"
#include "capture/session.h"
#include "profile/run.h"

namespace sonde::capture {

struct Sources {
    // Throws base::Error if nothing that was asked for can be recorded.
    explicit Sources(const Options& options);

    std::string agent_path;            // Empty if no process could have had the agent.
    std::unique_ptr<Session> session;  // Null unless the command gets the agent.
    std::unique_ptr<PerfStream> perf;
    wire::Obstacle command_obstacle = wire::Obstacle::none;
    std::vector<profile::Warning> warnings;

    bool samples_cpu() const { return perf && perf->period() != 0; }
};

}  // namespace sonde::capture
