// The key that each view adds to `json_report`, as `json_key` writes it.
#pragma once

#include <string>

#include "analysis/selection.h"
#include "render/views.h"

namespace sonde::render {

std::string timeline_json(const analysis::Selection& selection, const ViewOptions& options);
std::string sizes_json(const analysis::Selection& selection, const ViewOptions& options);
std::string lifetimes_json(const analysis::Selection& selection, const ViewOptions& options);
std::string heap_json(const analysis::Selection& selection, const ViewOptions& options);
std::string growth_json(const analysis::Selection& selection, const ViewOptions& options);
std::string leaks_json(const analysis::Selection& selection, const ViewOptions& options);

}  // namespace sonde::render
