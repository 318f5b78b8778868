#pragma once

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// The text that `perf script` prints.
void write_perf_script(const analysis::Selection& selection, const ViewOptions& options,
                       const Sink& sink);

}  // namespace sonde::render
