#pragma once

#include <string>

#include "render/views.h"

namespace sonde::render {

// gprof's call graph: each function with its callers and callees.
std::string graph_view(const analysis::Selection& selection, const ViewOptions& options);
// The keys that it adds to the JSON.
std::string graph_json(const analysis::Selection& selection, const ViewOptions& options);

}  // namespace sonde::render
