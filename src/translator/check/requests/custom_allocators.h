// What a program's own allocators say of their blocks. Each function reports a misuse, and changes
// the shadow as the macro of valgrind.h that it serves is documented to.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

void add_custom_block(Thread& thread, uint64_t start, uint64_t size, uint64_t redzone,
                      bool is_zeroed);
void resize_custom_block(Thread& thread, uint64_t start, uint64_t old_size, uint64_t size,
                         uint64_t redzone);
void free_custom_block(Thread& thread, uint64_t start, uint64_t redzone);

// For sonde.h, whose users may keep their own lists in a freed block. The shadow stays as it is.
void add_announced_block(Thread& thread, uint64_t start, uint64_t size);
void free_announced_block(Thread& thread, uint64_t start);

struct PoolSettings {
    uint64_t redzone;
    bool is_zeroed;
    bool frees_inner_blocks;
};

// A pool is known by the address of its anchor.
void create_pool(Thread& thread, uint64_t anchor, PoolSettings settings);
void destroy_pool(Thread& thread, uint64_t anchor);
void move_pool(Thread& thread, uint64_t anchor, uint64_t new_anchor);
bool has_pool(uint64_t anchor);
void add_to_pool(Thread& thread, uint64_t anchor, uint64_t start, uint64_t size);
void free_from_pool(Thread& thread, uint64_t anchor, uint64_t start);
void change_in_pool(Thread& thread, uint64_t anchor, uint64_t old_start, uint64_t start,
                    uint64_t size);
// Frees what lies outside the range.
void trim_pool(Thread& thread, uint64_t anchor, uint64_t start, uint64_t size);

}  // namespace sonde::translator
