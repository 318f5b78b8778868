#pragma once

#include "analysis/selection.h"
#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// One process's timeline as Massif writes it, for ms_print and Massif Visualizer.
void write_massif(const analysis::Selection& selection, const ViewOptions& options,
                  const Sink& sink);

}  // namespace sonde::render
