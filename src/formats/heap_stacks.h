// Changes to the heap's sites that are made on reading, so that they need no second run.
#pragma once

#include <cstdint>
#include <string_view>

#include "profile/profile.h"

namespace sonde::formats {

// Whether a symbol is one of malloc's kin that call it: the global `operator new` in any form,
// `reallocarray`, one of Rust's allocator shims, or a function of sonde.h that reports a block.
bool is_allocator(std::string_view symbol);

// A search for `named` functions goes outwards from a stack's innermost function, through `passed`
// ones, and ends at the first that is `other`.
enum class Role : uint8_t { other, passed, named };
using Roles = base::Table<profile::FunctionId, Role>;

// Moves each heap site to the caller of the allocators that its stack ends in. Code that was
// inlined into an allocator goes with it. Samples keep their stacks.
void trim_heap_stacks(profile::Profile& profile);

// Moves each heap site to the caller of the outermost named function that the search finds.
void trim_heap_stacks(profile::Profile& profile, const Roles& roles);

// Drops the rows of the sites for which the search finds a named function.
void ignore_heap_sites(profile::Profile& profile, const Roles& roles);

}  // namespace sonde::formats
