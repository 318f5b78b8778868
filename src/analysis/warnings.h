#pragma once

#include <vector>

#include "analysis/selection.h"

namespace sonde::analysis {

// The profile's stored warnings, then those that follow from the selection's figures. It does not
// use demangled names.
std::vector<profile::Warning> warnings(const Selection& selection);

}  // namespace sonde::analysis
