// Chooses allocations by bytes: the distances between chosen bytes are exponential, so a block of
// size s is chosen with probability 1 - exp(-s / mean), whatever came before it.
#pragma once

#include "agent/thread.h"

namespace sonde::agent {

void draw_next_sample(Thread& thread);

// An empty block counts as one byte, or it could never be chosen.
constexpr uint64_t sampled_size(uint64_t size) { return size != 0 ? size : 1; }

// The quick way past an allocation, before `enter`. False if that is needed after all.
[[gnu::always_inline]] inline bool skip_allocation(uint64_t size) {
    if (session.sampled == nullptr || sampled_size(size) >= local.bytes_to_sample ||
        local.call != nullptr) {
        return false;
    }
    local.bytes_to_sample -= sampled_size(size);
    return true;
}

// Whether to record an allocation, after `enter`.
[[gnu::always_inline]] inline bool choose(Thread& thread, uint64_t block, uint64_t size) {
    if (thread.ring.control()->is_paused.load(std::memory_order_relaxed)) return false;
    wire::SampleFilter* sampled = session.sampled;
    if (sampled == nullptr) return true;
    if (sampled_size(size) < local.bytes_to_sample) {
        local.bytes_to_sample -= sampled_size(size);
        return false;
    }
    draw_next_sample(thread);
    sampled->count_at(block).fetch_add(1);
    return true;
}

[[gnu::always_inline]] inline bool may_be_recorded(uint64_t block) {
    wire::SampleFilter* sampled = session.sampled;
    return sampled == nullptr || sampled->count_at(block).load(std::memory_order_relaxed) != 0;
}

}  // namespace sonde::agent
