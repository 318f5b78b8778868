// --alloc-fn and --ignore-fn.
#pragma once

#include <string>
#include <vector>

#include "profile/profile.h"

namespace sonde::cli {

// A pattern has a shell's wildcards. It can match a function's symbol, its full name, that name
// without parameters, or the short name that views show.
struct AllocatorOptions {
    std::vector<std::string> allocators;
    std::vector<std::string> ignored;
};

// The profile's names must be demangled. A pattern that matches no function becomes a warning.
void apply_allocator_options(profile::Profile& profile, const AllocatorOptions& options);

}  // namespace sonde::cli
