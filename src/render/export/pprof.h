#pragma once

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// Every metric, with `options.metric` as the default, compressed.
void write_pprof(const analysis::Selection& selection, const ViewOptions& options,
                 const Sink& sink);

}  // namespace sonde::render
