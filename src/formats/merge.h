#pragma once

#include "profile/profile.h"

namespace sonde::formats {

// Adds another run to `sum`, as if it had followed. The same function of the same binary becomes
// one; processes stay apart. Throws base::Error if a metric's units differ.
void merge(profile::Profile& sum, profile::Profile other);

}  // namespace sonde::formats
