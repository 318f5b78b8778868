#pragma once

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// The call graph, for Graphviz.
void write_dot(const analysis::Selection& selection, const ViewOptions& options, const Sink& sink);

}  // namespace sonde::render
