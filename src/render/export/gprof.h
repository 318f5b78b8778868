#pragma once

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// The flat profile and the call graph, as gprof prints them.
void write_gprof(const analysis::Selection& selection, const ViewOptions& options,
                 const Sink& sink);

}  // namespace sonde::render
