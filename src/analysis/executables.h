// A program that is started through a link is known by the link's name: redis-server, not
// redis-check-rdb.
#pragma once

#include <string>

#include "profile/profile.h"

namespace sonde::analysis {

// For each executable, the name by which all its processes were started, if that is not its file's.
// Empty for every other module.
base::Table<profile::ModuleId, std::string> executable_labels(const profile::Profile& profile);

// The name of a function under such labels. Only that of stripped code changes.
std::string labelled_name(const profile::Profile& profile, const profile::Function& function,
                          const base::Table<profile::ModuleId, std::string>& labels);

// Renames those modules, and their stripped code.
void label_executables(profile::Profile& profile);

}  // namespace sonde::analysis
