#pragma once

#include "profile/profile.h"

namespace sonde::formats {

// A fleet runs several builds of its program and of the C library at once, and a sum would have a
// row and a tree for each. This makes a named function one in all the builds of a module, with the
// lines and instructions of one of them, and adds a warning that says so.
void unite_builds(profile::Profile& profile);

}  // namespace sonde::formats
