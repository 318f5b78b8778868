#pragma once

#include <vector>

#include "analysis/selection.h"

namespace sonde::analysis {

// Adds those that only a counted recording can have.
void check_counts(const Selection& selection, std::vector<profile::Warning>& warnings);

// The share of the default metric that is in `[other contexts]`, over the whole run.
double share_of_other_contexts(const profile::Profile& profile);

}  // namespace sonde::analysis
