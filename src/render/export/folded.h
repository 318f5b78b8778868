#pragma once

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// One line for each stack: full names, outermost first and joined by ';', then the value.
void write_folded(const analysis::Selection& selection, const ViewOptions& options,
                  const Sink& sink);

}  // namespace sonde::render
