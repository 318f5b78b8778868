#pragma once

#include <string>

#include "profile/profile.h"

namespace sonde::formats {

// When a regular file was last written, or 0.
int64_t written_unix_ns(const std::string& path);

// For a profile that has lines but no checksums: lets listings trust a source file that is older
// than both its module and the file at `path`, which the profile was read from.
void date_sources(profile::Profile& profile, const std::string& path);

}  // namespace sonde::formats
