// The summary's tables: the costliest functions, lines and processes of each metric that matters.
#pragma once

#include "analysis/origins.h"
#include "render/views.h"

namespace sonde::render {

// In at most `height` lines. With a metric in the options, only for that one.
void add_summary_tables(Page& page, const analysis::Selection& selection,
                        const analysis::Origins& origins, const ViewOptions& options,
                        size_t height);

}  // namespace sonde::render
