// Follows every image that has the agent: hands each its rings, and lets it go when it has ended.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "capture/agents/agent_image.h"
#include "capture/agents/session.h"
#include "capture/agents/slot_watch.h"
#include "capture/heap/unseen_heaps.h"
#include "capture/memory/inspector.h"

namespace sonde::capture {

class AgentCollector {
public:
    AgentCollector(Session& session, AgentContext context, UnseenHeaps& unseen);

    // Applies all that was published before the call, and serves the threads that wait. Returns the
    // number of words read.
    uint64_t drain();

    // Scans every running process for leaks.
    void inspect_all(profile::LeakScan::Cause cause);

    // Takes in the agents' notices of programs that they could not follow.
    void read_notices();

    void set_paused(bool is_paused);

    // Closes every open step.
    void flush();
    void note_ending(const profile::ExitStatus& status);  // Of the command.

    std::vector<profile::Warning> warnings() const;

private:
    uint64_t read_rings();
    void serve_requests();
    void serve(AgentImage& image, const AgentImage::Request& request);
    void adopt_rings();
    void retire_images();
    bool may_have_agent(pid_t pid) const;
    void check_control();
    void give_up_if_damaged();
    void add_losses(std::vector<profile::Warning>& warnings) const;

    Session& session_;
    AgentContext context_;
    UnseenHeaps& unseen_;
    MemoryInspector inspector_{context_, session_.control().holds_reallocs,
                               [this] { read_rings(); }};
    std::map<uint32_t, std::unique_ptr<AgentImage>> images_;
    std::vector<bool> is_adopted_ = std::vector<bool>(wire::slot_count);
    SlotWatch slot_watch_;
    bool is_paused_ = false;
    uint32_t claims_seen_ = 0;
    uint32_t notices_seen_ = 0;
};

}  // namespace sonde::capture
