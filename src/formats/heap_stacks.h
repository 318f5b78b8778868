#pragma once

#include <string_view>

#include "profile/profile.h"

namespace sonde::formats {

// Whether a symbol is one of malloc's kin that call it: the global `operator new` in any form,
// `reallocarray`, one of Rust's allocator shims, or a function of sonde.h that reports a block.
bool is_allocator(std::string_view symbol);

// Moves each heap site to the caller of the allocators that its stack ends in. Code that was
// inlined into an allocator goes with it. Samples keep their stacks.
void trim_heap_stacks(profile::Profile& profile);

}  // namespace sonde::formats
