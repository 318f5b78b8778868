// Freed blocks, oldest first. The oldest go back into use when they add up to the user's volume.
#pragma once

#include "translator/check/heap/heap_block.h"

namespace sonde::translator {

// Blocks that one thread has freed in a row.
struct FreedBatch {
    FreedBatch* next;
    Run* run;
    uint64_t bytes;
    uint32_t count;
    std::array<ChunkNumber, 120> chunks;
};

// Empties the batch. The caller holds no lock.
void quarantine(FreedBatch& batch);

}  // namespace sonde::translator
