#pragma once

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// SARIF 2.1.0, with a result for each error, crash, line that leaks and descriptor left open.
// Throws base::Error for a profile in which nothing looked for those.
void write_sarif(const analysis::Selection& selection, const ViewOptions& options,
                 const Sink& sink);

}  // namespace sonde::render
