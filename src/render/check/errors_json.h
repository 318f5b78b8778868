#pragma once

#include <string>

#include "analysis/selection.h"

namespace sonde::render {

// The report's key "errors" and, for a checked run, "check".
std::string error_keys(const analysis::Selection& selection);

}  // namespace sonde::render
