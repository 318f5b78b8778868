#pragma once

#include <string>

#include "render/views.h"

namespace sonde::render {

// What to try, with the evidence and the cost at stake.
std::string advice_view(const analysis::Selection& selection, const ViewOptions& options);
// The keys that it adds to the JSON.
std::string advice_json(const analysis::Selection& selection, const ViewOptions& options);

}  // namespace sonde::render
