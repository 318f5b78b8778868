#pragma once

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// A flame graph as one SVG file. It is a finished picture without scripts; with them it fills the
// window, zooms and searches.
void write_flame(const analysis::Selection& selection, const ViewOptions& options,
                 const Sink& sink);

}  // namespace sonde::render
