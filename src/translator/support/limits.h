// The limits on address space and on data would count what the translator reserves. So the kernel's
// soft limits are kept that much above the program's, and its hard ones stay as they were.
#pragma once

#include <sys/resource.h>

#include <cstdint>

namespace sonde::translator {

void inherit_limits();

// Null for the other resources.
rlimit* program_limit(uint32_t resource);

// Before the translator maps that much more, or after it has unmapped that much.
void make_room_within_limits(int64_t bytes, bool applies_now = true);

// For an exec. Only a program that will run natively gets its hard limits too.
void apply_program_limits(bool are_hard_included);

bool can_afford_translator();

}  // namespace sonde::translator
