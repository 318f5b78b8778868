#pragma once

#include <vector>

#include "profile/profile.h"

namespace sonde::formats {

// Joins the parts of each rotated run into one timeline. Throws base::Error if parts do not fit
// together.
std::vector<profile::Profile> join_parts(std::vector<profile::Profile> parts);

}  // namespace sonde::formats
