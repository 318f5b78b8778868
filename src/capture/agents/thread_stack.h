// The recorder's copy of a thread's latest stack, which each allocation edits.
//
// Interning a stack takes two table lookups a frame. Instead each frame carries a 64-bit hash of
// all the frames up to it, so that a stack seen before is found with one lookup.
#pragma once

#include <cstdint>
#include <vector>

#include "capture/agents/agent_code.h"

namespace sonde::capture {

class ThreadStack {
public:
    size_t depth() const { return depth_; }

    // Keeps the `kept` outermost frames, which must exist, and adds `count` return addresses.
    template <class AddressAt>
    void edit(size_t kept, size_t count, AddressAt address_at) {
        if (kept + count >= frames_.size()) [[unlikely]] {
            frames_.resize(2 * (kept + count));
        }
        Frame* frame = &frames_[kept];
        uint64_t hash = frame->hash;
        for (size_t i = 0; i < count; ++i) {
            const uint64_t address = address_at(i);
            hash = mix(hash ^ address);
            (++frame)->address = address;
            frame->hash = hash;
        }
        depth_ = kept + count;
        interned_ = std::min(interned_, kept);
    }

    uint64_t hash() const { return frames_[depth_].hash; }

    profile::StackId intern(AgentCode& code) {
        if (std::exchange(generation_, code.generation()) != code.generation()) interned_ = 0;
        for (; interned_ < depth_; ++interned_) {
            Frame& next = frames_[interned_ + 1];
            next.stack = code.push(frames_[interned_].stack, next.address);
            next.agent_frames =
                frames_[interned_].agent_frames + (next.stack == frames_[interned_].stack ? 1 : 0);
        }
        return frames_[depth_].stack;
    }

    // After `intern`.
    uint32_t agent_frames() const { return frames_[depth_].agent_frames; }

private:
    struct Frame {
        uint64_t address = 0;
        uint64_t hash = 0x2545f4914f6cdd1d;
        profile::StackId stack = profile::StackId::empty;
        uint32_t agent_frames = 0;
    };

    static uint64_t mix(uint64_t value) {
        value *= 0x9e3779b97f4a7c15;
        return value ^ value >> 32;
    }

    std::vector<Frame> frames_{1};  // The first is the empty stack.
    size_t depth_ = 0;
    size_t interned_ = 0;
    uint32_t generation_ = 0;
};

}  // namespace sonde::capture
