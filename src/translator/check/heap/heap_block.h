// What is known of a block. It is kept far from the block, out of reach of the program's faults.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

struct BlockRecord {
    static constexpr uint8_t unused = 0;
    static constexpr uint8_t freed = 1;
    static constexpr uint8_t first_generation = 2;  // Each fork starts another.

    wire::StackNumber allocated_by;
    wire::StackNumber freed_by;
    uint16_t size;    // These two are for small blocks.
    uint16_t offset;  // From the start of its chunk.
    uint8_t state;
    wire::Family family;
    uint8_t alignment_bits;  // That `new` was given, or 0.
};

struct Run;

// A small block's span and chunk.
using ChunkNumber = uint32_t;

struct HeapBlock {
    BlockRecord* record = nullptr;
    uint64_t start = 0;
    uint64_t size = 0;
    Run* run = nullptr;  // Of a large one.
    ChunkNumber chunk = 0;

    bool is_known() const { return record != nullptr && record->state != BlockRecord::unused; }
    bool is_live() const { return record != nullptr && record->state > BlockRecord::freed; }
};

// Guards the spans, the runs and the quarantine. A thread takes it once for many small blocks.
extern Lock heap_lock;

}  // namespace sonde::translator
