// Leads calls to the wrappers where exporting them does not: from libraries loaded with
// RTLD_DEEPBIND, to a replacement allocator's other functions, and all of them when the agent
// arrives in a running process.
#pragma once

#include <cstdint>

namespace sonde::agent {

// Whether this copy of the agent exports malloc, and so was there from the start.
bool exports_allocator();

bool executable_defines_malloc();

// Each does nothing if it has been done already.
void redirect_allocator();
void restore_allocator();

// Without those, the agent must still learn of each library that is unloaded.
void watch_loader_frees();

// Whether an address is in glibc, or in a library that replaces its malloc.
bool is_in_allocator(uint64_t address);

}  // namespace sonde::agent
