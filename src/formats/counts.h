#pragma once

#include "profile/profile.h"

namespace sonde::formats {

// Makes a counted recording ready for analysis. It drops what the program zeroed, nets the times
// that are below 0, derives the metric `application`, and gives each instruction a frame in place
// of the spans.
void settle_counts(profile::Profile& profile);

}  // namespace sonde::formats
