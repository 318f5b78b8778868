#pragma once

#include "formats/import/readers.h"
#include "profile/profile.h"

namespace sonde::formats {

// Names the frames of modules that were recorded without debug information, where the user's
// directories, sysroot or debuginfod servers have it. Without any of those it does nothing.
void name_late(profile::Profile& profile, Binaries& binaries);

}  // namespace sonde::formats
