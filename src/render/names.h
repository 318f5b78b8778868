// Names and places as people read them.
#pragma once

#include <string>
#include <string_view>

#include "profile/profile.h"

namespace sonde::render {

// A demangled C++ or Rust name without its return type, parameters and long template arguments.
// A name that it cannot follow is returned as it is.
std::string shorten(std::string_view name);

std::string short_name(const profile::Function& function);

// "parse.c:10", or else the module's name if the function's name does not already give it.
std::string place_of(const profile::Profile& profile, const profile::SourceLine& line);
// The same, for where the function is defined.
std::string place_of(const profile::Profile& profile, profile::FunctionId function);

}  // namespace sonde::render
