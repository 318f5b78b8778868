#pragma once

#include "analysis/selection.h"
#include "render/text.h"

namespace sonde::render {

// One line for each stack: full names, outermost first and joined by ';', then the value.
void write_folded(const analysis::Selection& selection, const analysis::Costs& costs,
                  const Sink& sink);

}  // namespace sonde::render
