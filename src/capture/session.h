// The recorder's end of the memory that it shares with the agent.
#pragma once

#include <linux/futex.h>

#include <span>
#include <string>

#include "base/descriptor.h"
#include "base/mapping.h"
#include "profile/ids.h"
#include "wire/session.h"

namespace sonde::capture {

// The agent that belongs to this executable, wherever the two have been moved. Throws base::Error.
std::string find_agent();

// For the main thread only, which the agent takes as the sign that the recorder lives.
class Session {
public:
    // Throws base::Error, with a clause that names the cause.
    explicit Session(const std::string& agent_path);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    wire::Control& control() const { return *reinterpret_cast<wire::Control*>(memory_.data()); }
    std::span<const uint64_t> ring(uint32_t slot) const;
    // The recorder's own copy, which no target can change.
    const wire::Preload& preload() const { return preload_; }

    // Sleeps until the doorbell rings, unless it has rung since the last call.
    void wait(profile::Time limit);

    // Every process stops tracking, and goes on as if Sonde had never been there.
    void close();

private:
    void mark_presence();

    base::Descriptor file_;
    base::Descriptor agent_;
    base::Mapping memory_;
    wire::Preload preload_{};
    uint32_t rings_heard_ = 0;
    robust_list_head held_locks_{};
    robust_list held_lock_{};
};

// Lets the slot's thread go on if it waits for its ring to be read.
void wake(wire::Slot& slot);

}  // namespace sonde::capture
