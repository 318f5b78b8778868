// The blocks and pools of the program's own allocators, and the ranges that it has named.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

// False if the address is neither in nor beside a live, recently freed or named one.
bool find_custom_block(uint64_t address, wire::Whereabouts& whereabouts);

// Whether the program has asked that invalid accesses there go unreported.
bool is_muted_address(uint64_t address);

// All threads stand still for these.
size_t count_custom_blocks();
void list_custom_blocks(Table<wire::LiveBlock>& blocks);

// In the child of a fork.
void inherit_custom_blocks();

// `note_heap_event` is called while it is held.
extern Lock custom_blocks_lock;

}  // namespace sonde::translator
