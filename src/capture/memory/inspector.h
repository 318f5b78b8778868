// Looks into running processes: splits their resident memory by purpose, and scans them for leaks.
#pragma once

#include "capture/agents/agent_image.h"
#include "capture/memory/roots.h"
#include "capture/process/held_threads.h"

namespace sonde::capture {

class MemoryInspector {
public:
    // `read_rings` applies all events that have been published.
    MemoryInspector(AgentContext& context, std::atomic<bool>& holds_reallocs,
                    std::function<void()> read_rings)
        : context_(context),
          holds_reallocs_(holds_reallocs),
          read_rings_(std::move(read_rings)),
          roots_(context.journal) {}

    // Splits the image's memory if it has reached a new height, and there is time to.
    void watch(AgentImage& image);

    // Stops the image's threads, then splits and scans its memory. A failure goes into the
    // process's row. `request` is from a thread that already waits.
    void inspect(AgentImage& image, profile::LeakScan::Cause cause,
                 const std::optional<AgentImage::Request>& request = std::nullopt);

private:
    Survey split(AgentImage& image, RemoteMemory& memory);
    // False if a thread ran meanwhile.
    bool scan(AgentImage& image, profile::LeakScan::Cause cause,
              const std::vector<ThreadState>& threads, const HeldThreads& held);

    AgentContext& context_;
    std::atomic<bool>& holds_reallocs_;
    std::function<void()> read_rings_;
    RootTable roots_;
};

}  // namespace sonde::capture
