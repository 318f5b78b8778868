#pragma once

#include <string>

#include "render/views.h"

namespace sonde::render {

// One function: its callers, own cost, callees and hottest lines.
std::string details_view(const analysis::Selection& selection, const ViewOptions& options);
// The keys that it adds to the JSON.
std::string details_json(const analysis::Selection& selection, const ViewOptions& options);

}  // namespace sonde::render
