// The ranges that a program has named, or has muted. Each function takes `custom_blocks_lock`.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

// Gives a handle. The name is a text in the program's memory.
uint64_t name_range(Thread& thread, uint64_t start, uint64_t size, uint64_t name);
// False if there is no such handle.
bool discard_named_range(uint64_t handle);
bool find_named_range(uint64_t address, wire::Whereabouts& whereabouts);

// False if there are too many.
bool set_range_muted(uint64_t start, uint64_t size, bool is_muted);

}  // namespace sonde::translator
