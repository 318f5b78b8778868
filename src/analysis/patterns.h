// What the patterns of the stack filters mean.
#pragma once

#include <string>

#include "profile/profile.h"

namespace sonde::analysis {

using FunctionSet = base::Table<profile::FunctionId, bool>;
using ModuleSet = base::Table<profile::ModuleId, bool>;

// By file name, with or without its ".so" and version, or by path if the pattern has a slash.
ModuleSet match_modules(const profile::Profile& profile, const std::string& pattern);

// The functions of that name, and all those of the libraries or source files that it matches. An
// executable counts only if no function does, since programs are often named after one.
FunctionSet match_functions(const profile::Profile& profile, const std::string& pattern);

// " Did you mean ...?", or nothing.
std::string suggest_function(const profile::Profile& profile, const std::string& name);

}  // namespace sonde::analysis
