#pragma once

#include "formats/import/readers.h"
#include "profile/profile.h"

namespace sonde::formats {

// Names the frames of modules that were recorded without debug information, where it can be found now.
void name_late(profile::Profile& profile, Binaries& binaries);

}  // namespace sonde::formats
