#pragma once

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// Own costs by line, and calls with their inclusive costs.
void write_callgrind(const analysis::Selection& selection, const ViewOptions& options,
                     const Sink& sink);

}  // namespace sonde::render
