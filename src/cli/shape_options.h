#pragma once

#include "analysis/filter.h"
#include "profile/profile.h"

namespace sonde::cli {

// Applies `filter.shape` to a profile whose names are demangled, but not labelled. Throws
// base::Error for a pattern that must match and does not.
void apply_shape(profile::Profile& profile, analysis::Filter& filter);

}  // namespace sonde::cli
