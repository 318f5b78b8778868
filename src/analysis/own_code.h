// Tells the user's own code from libraries', by paths and names alone.
#pragma once

#include <string_view>

#include "profile/profile.h"

namespace sonde::analysis {

// The C and C++ runtimes, the loader and allocators, wherever they are installed.
bool is_runtime_module(const profile::Module& module);

// A file that is neither a runtime nor installed by the system.
bool is_own_module(const profile::Module& module);

// A system header, or the source of Rust's library or of a downloaded crate.
bool is_library_source(std::string_view path);

// Whether each function is the user's. Library code that was compiled into their module is not.
base::Table<profile::FunctionId, bool> own_functions(const profile::Profile& profile);

}  // namespace sonde::analysis
