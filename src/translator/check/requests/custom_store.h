// The record of custom blocks. Callers hold `custom_blocks_lock`.
#pragma once

#include "translator/check/requests/custom_allocators.h"

namespace sonde::translator {

struct CustomBlock;

struct CustomPool {
    uint64_t start;  // Its anchor.
    CustomPool* next_in_bucket;
    CustomBlock* newest;
    uint64_t block_count;
    uint64_t start_bits;  // Of all blocks that it has had, which shows their alignment.
    PoolSettings settings;
};

struct CustomBlock {
    uint64_t start;
    uint64_t size;
    uint64_t serial;  // Later blocks have greater ones.
    wire::StackNumber stack;
    uint32_t redzone;
    CustomPool* pool;
    CustomBlock* next_in_bucket;
    CustomBlock* newer;  // In its pool.
    CustomBlock* older;
};

// The newest of the pool's blocks that start there, or null.
CustomBlock* custom_block_at(const CustomPool& pool, uint64_t start);

// These tell `note_heap_event`.
void store_custom_block(Thread& thread, CustomPool& pool, uint64_t start, uint64_t size,
                        uint64_t redzone, wire::StackNumber stack);
void change_custom_block(Thread& thread, CustomBlock& block, uint64_t start, uint64_t size,
                         wire::StackNumber stack);
void retire_custom_block(Thread& thread, CustomBlock& block, wire::StackNumber stack);

}  // namespace sonde::translator
