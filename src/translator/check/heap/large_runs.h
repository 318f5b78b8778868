// Blocks that are too large for a chunk. Each has a run of pages, which keeps its size for ever.
// A huge one is mapped only while it is live, as with any allocator.
#pragma once

#include <bitset>
#include <span>

#include "translator/check/heap/heap_block.h"
#include "translator/check/shadow/values.h"

namespace sonde::translator {

struct Run {
    uint64_t address;
    uint64_t bytes;
    uint64_t start;  // Of its block.
    uint64_t size;
    BlockRecord record;
    Run* next;
    Run** recent;      // Its place among the resident ones that are spare.
    bool is_resident;  // It holds an earlier block's bytes.
    // The pieces of its value shadow that are not there until they are touched, and then undefined.
    uint8_t piece_bits;
    std::bitset<256> deferred;
};

void start_runs();

// Gives an addressable block, or null. It is defined and 0 if `is_zeroed`, and otherwise undefined.
Run* take_run(uint64_t size, uint64_t alignment, bool is_zeroed, OriginTag origin);
// Makes the block unaddressable.
void close_run(Run& run);
void give_back_run(Run& run);  // With the heap's lock.

// To a new block that is undefined. Pages that were never touched stay so.
void copy_run(const Run& from, Run& to, uint64_t size);

HeapBlock find_large_block(uint64_t address);
std::span<Run> all_runs();

}  // namespace sonde::translator
