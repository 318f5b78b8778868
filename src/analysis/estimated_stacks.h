#pragma once

#include "profile/profile.h"

namespace sonde::analysis {

// Where the source has only arcs, gives the samples whole stacks that are made from them, and adds
// a warning that says so. Every place keeps its own cost. Other profiles are left as they are.
void estimate_stacks(profile::Profile& profile);

}  // namespace sonde::analysis
