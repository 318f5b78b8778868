#pragma once

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// One profile for each thread.
void write_speedscope(const analysis::Selection& selection, const ViewOptions& options,
                      const Sink& sink);

}  // namespace sonde::render
