// The channels through which a target reports. Where one is refused the recording goes on without
// it, and a warning says why.
#pragma once

#include <memory>

#include "capture/agents/session.h"
#include "capture/modules.h"
#include "capture/options.h"
#include "capture/sampling/perf_stream.h"
#include "profile/run.h"

namespace sonde::capture {

struct Sources {
    ModuleCatalog catalog;
    std::unique_ptr<Session> session;  // Null unless the target gets the agent.
    std::unique_ptr<PerfStream> perf;
    wire::Obstacle command_obstacle = wire::Obstacle::none;
    bool has_explained_heap = false;  // A warning covers every process's unseen heap.
    std::vector<profile::Warning> warnings;

    bool samples_with_perf() const { return perf && perf->period() != 0; }
    bool samples_with_timers() const { return session && session->settings().uses_timers; }
};

// Both throw base::Error if nothing that was asked for can be recorded. The first comes before the
// command runs.
void open_for_launch(const Options& options, Sources& sources);
void open_for_attach(const Options& options, Sources& sources);

}  // namespace sonde::capture
