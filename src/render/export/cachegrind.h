#pragma once

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// Own costs by line.
void write_cachegrind(const analysis::Selection& selection, const ViewOptions& options,
                      const Sink& sink);

}  // namespace sonde::render
