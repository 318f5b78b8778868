#include "capture/agents/agent_code.h"

#include "unwind/cached_walk.h"

namespace sonde::capture {

void AgentCode::load(uint64_t start, uint64_t end, Module& module, uint64_t bias) {
    if (space_.unmap(start, end) || has_unknown_code_) forget();
    space_.load(start, end, module, bias);
}

void AgentCode::unload(uint64_t start, uint64_t end) {
    space_.unmap(start, end);
    forget();
}

void AgentCode::forget() {
    frames_.clear();
    has_unknown_code_ = false;
    ++generation_;
}

profile::StackId AgentCode::push(profile::StackId caller, uint64_t return_address) {
    const auto [entry, is_new] = frames_.try_emplace(return_address);
    if (is_new && return_address == unwind::cut_marker) {
        entry->second = journal_.frame({&catalog_.truncated()});
    } else if (is_new) {
        const auto known = space_.find(return_address - 1);
        has_unknown_code_ |= !known;
        const Place place =
            known ? *known : Place{&catalog_.code_made_by(pid_), return_address - 1};
        if (!place.module->is_agent) entry->second = journal_.frame(place);
    }
    const std::optional<profile::FrameId> frame = entry->second;
    return frame ? journal_.stack(caller, *frame) : caller;
}

}  // namespace sonde::capture
