// The recorder's end of the memory that it shares with the agent.
#pragma once

#include <span>
#include <string>

#include "base/descriptor.h"
#include "base/mapping.h"
#include "capture/shared_memory.h"
#include "wire/session.h"

namespace sonde::capture {

// An agent that belongs to this executable, wherever the two have been moved. Throws base::Error.
enum class AgentKind : bool { light, with_allocator };
std::string find_agent(AgentKind kind);

inline constexpr const char* session_name = "sonde-session";

// The thread that makes a session must destroy it: the agent takes its life for the recorder's.
class Session {
public:
    explicit Session(const wire::Settings& settings) : settings_(settings) {}
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    // One of these two comes first. They throw base::Error, with a clause that names the cause.
    void open_for_launch(const std::string& agent_path);
    void open(base::Descriptor file);  // An empty memory file that allows seals.

    wire::Control& control() const { return *reinterpret_cast<wire::Control*>(memory_.data()); }
    std::span<const uint64_t> ring(uint32_t slot) const;
    // The recorder's own copies, which no target can change.
    const wire::Preload& preload() const { return preload_; }
    const wire::Settings& settings() const { return settings_; }

    // Whether what the recorder wrote at the start, and its sign of life, are as it left them.
    bool is_intact() const;
    bool is_mapped_by(pid_t pid) const;

    // Every process stops tracking, and goes on as if Sonde had never been there.
    void close();

private:
    std::string_view fixed_bytes() const;

    base::Descriptor file_;
    base::Descriptor agent_;
    base::Mapping memory_;
    wire::Preload preload_{};
    wire::Settings settings_;
    std::string written_;  // A copy of `fixed_bytes`.
    LifeSign life_sign_;
    bool is_closed_ = false;
};

// Lets the slot's thread go on if it waits for its ring to be read.
void wake(wire::Slot& slot);

}  // namespace sonde::capture
