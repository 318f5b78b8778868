#pragma once

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// A flame graph of one profile, as one SVG file. Throws base::Error if the profile cannot take the
// form that `options.flame` asks for.
void write_flame(const analysis::Selection& selection, const ViewOptions& options,
                 const Sink& sink);

}  // namespace sonde::render
