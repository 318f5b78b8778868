// What the agent keeps for each thread, and the way into it from a wrapper.
#pragma once

#include <atomic>
#include <cstdint>

#include "agent/ring.h"
#include "agent/session.h"
#include "agent/stack_bounds.h"
#include "unwind/cached_walk.h"

namespace sonde::agent {

// What `__builtin_frame_address(0)` points to in a wrapper.
struct CallFrame {
    uint64_t bp;
    uint64_t return_address;

    unwind::CallSite site() const {
        return {return_address, reinterpret_cast<uint64_t>(this + 1), bp};
    }
};

// Belongs to a slot, and passes with it to a later thread.
struct Thread {
    Ring ring;
    StackBounds stack;
    unwind::CachedWalk walk;
    uint64_t* ring_words;
    uint32_t slot;
    uint64_t random;  // The state of the sampler's generator.
};

// Small, as it comes out of every thread's stack. All zeros in a new thread.
struct ThreadLocal {
    uint64_t ticket;  // The complement of the epoch in which `thread` was last found good.
    Thread* thread;
    // The wrapper that is running. Calls within it are the allocator's own, and are not tracked.
    const CallFrame* call;
    uint64_t call_return_address;
    // The latest allocation that was recorded, complemented so that it keeps no leak reachable.
    uint64_t last_block;
    uint64_t bytes_to_sample;  // When sampling: the distance to the next byte that is chosen.
    uint64_t image;            // The identity of the image that `thread` belongs to.
};

[[gnu::visibility("hidden")]] extern constinit thread_local ThreadLocal local;

// The calling thread's second ring and walk, for a handler that has all signals blocked: it may
// have interrupted the first in mid-record. Null if there is none to be had now.
Thread* thread_for_signal();

void start_threads();

// As `unlock_own`, for every thread's memory.
void unlock_threads();

// Gives the walk room for more frames. False at the limit.
bool grow_walk(Thread& thread);

Thread* enter_slowly(const CallFrame* call);

[[gnu::always_inline]] inline void mark_entry(const CallFrame* call) {
    local.call_return_address = call->return_address;
    local.call = call;
    std::atomic_signal_fence(std::memory_order_seq_cst);
}

// Null if this call is not to be tracked. Otherwise it must end with `leave`.
[[gnu::always_inline]] inline Thread* enter(const CallFrame* call) {
    if (local.call != nullptr || local.ticket != ~image.epoch.load(std::memory_order_acquire))
        [[unlikely]] {
        return enter_slowly(call);
    }
    mark_entry(call);
    return local.thread;
}

[[gnu::always_inline]] inline void leave() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    local.call = nullptr;
}

}  // namespace sonde::agent
