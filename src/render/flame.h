#pragma once

#include "analysis/selection.h"
#include "render/text.h"

namespace sonde::render {

// A flame graph as one SVG file. It is a finished picture without scripts; with them it fills the
// window, zooms and searches.
void write_flame(const analysis::Selection& selection, const analysis::Costs& costs,
                 const Sink& sink);

}  // namespace sonde::render
