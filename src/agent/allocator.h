// The wrappers of malloc and its kin. Each forwards to the allocator that the program would use.
#pragma once

#include <cstddef>

#include "agent/dynamic_symbols.h"

namespace sonde::agent {

// Readies the wrappers that the agent may export.
void find_allocator();

// `index` is into `allocator_functions`.
void* allocator_wrapper(size_t index);
void forward_allocator_function(size_t index, Definition original);

}  // namespace sonde::agent
