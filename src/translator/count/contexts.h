// A thread's tree of calling contexts. A context is the offset of its node in the shared area.
//
// A node lists where its first few calls lead, in the cache line that counting touches anyway. A
// hash table has the rest. Generated code only looks in those two, so the rules for tail calls and
// recursion cost nothing after their first use.
#pragma once

#include "translator/count/state.h"

namespace sonde::translator {

struct NearChild {
    uint32_t call;  // Its number plus 1. 0 if empty.
    uint32_t context;
};

using NearChildren =
    std::array<NearChild, sizeof(wire::ContextNode::private_to_target) / sizeof(NearChild)>;

struct Child {
    uint64_t key;  // The parent in the upper half, and the call's number plus 1. 0 if empty.
    uint64_t context;
};

// The offset of a key's first entry is `key * golden_ratio >> child_hash_shift & child_mask`.
inline constexpr uint8_t child_hash_shift = 40;
inline uint64_t children_offset;

// The private side of a node.
struct Context {
    uint32_t parent;  // Its index.
    uint32_t call;
    uint32_t new_index;  // Used while moving.
    uint16_t depth;
    uint8_t tail_calls;  // In a row, up to here.
    bool is_selected;
    int64_t started;  // With --time, when a tail call last came here.
};

void start_contexts();

// Fills the first buffer of a new area with the contexts that the thread is in.
void open_contexts(Thread& thread);

Context& context_at(Thread& thread, uint32_t offset);
uint32_t offset_of_context(Thread& thread, uint32_t index);
inline uint32_t& running_context(Thread& thread) { return thread.area().counts.running_offset; }

// Adds the pending events to the running context.
void settle_pending(Thread& thread);

// Makes the callee's context the running one. Contexts may move, so it returns the caller's.
uint32_t enter_context(Thread& thread, uint32_t call);

}  // namespace sonde::translator
