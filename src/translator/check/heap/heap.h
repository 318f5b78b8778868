// The heap that takes the place of the program's. Blocks have redzones, and a freed one waits in a
// quarantine before its memory is used again. Threads work on it in parallel.
#pragma once

#include "translator/check/heap/heap_block.h"
#include "translator/check/heap/large_runs.h"
#include "translator/check/heap/small_spans.h"

namespace sonde::translator {

struct BlockOrder {
    uint64_t size;
    uint64_t alignment = 0;  // A power of 2, or 0 for the usual one.
    wire::Family family = wire::Family::malloc;
    bool is_zeroed = false;
};

void start_heap();

// 0 if there is no memory.
uint64_t allocate_block(Thread& thread, const BlockOrder& order, wire::StackNumber stack);
// Of a live block. False if another thread has just freed it.
bool free_block(Thread& thread, const HeapBlock& block, wire::StackNumber stack);

// The block whose chunk or run the address is in, if any. It takes no lock.
inline HeapBlock find_heap_block(uint64_t address) {
    const HeapBlock block = find_small_block(address);
    return block.record != nullptr ? block : find_large_block(address);
}

inline bool is_in_live_block(uint64_t address) {
    const HeapBlock block = find_heap_block(address);
    return block.is_live() && address - block.start < block.size;
}

// Hands over what the thread holds for itself.
void leave_heap(Thread& thread);
void inherit_heap();  // In the child of a fork.

// No thread is at work on the heap.
size_t count_live_blocks();
void list_live_blocks(Table<wire::LiveBlock>& blocks);

}  // namespace sonde::translator
