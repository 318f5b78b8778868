// The filters on stacks. They rewrite the profile, so that no view or export can miss them.
#pragma once

#include "analysis/filter.h"
#include "profile/profile.h"

namespace sonde::analysis {

// Applies `filter.shape` in this order: focus and prune, hide and own code, modules, grouping,
// recursion, threads. Fills in `filter.dropped_sites`. The profile must have stacks, and names that
// are demangled but not labelled. Throws base::Error if what should be kept matches nothing.
void reshape(profile::Profile& profile, Filter& filter);

}  // namespace sonde::analysis
