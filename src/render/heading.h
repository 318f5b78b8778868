#pragma once

#include <string>

#include "analysis/selection.h"
#include "render/terminal.h"
#include "render/views.h"

namespace sonde::render {

// The lines that open every view: the command, how it ended, and which files and filter are shown.
void add_heading(Page& page, const analysis::Selection& selection, const std::string& source);

// Such as "CPU time: 1.20 s in 1,200 samples".
std::string describe_measure(const analysis::Selection& selection,
                             const analysis::Measure& measure);

// The start of a view of one metric: the heading, every warning, and the metric's total.
Page open_view(const analysis::Selection& selection, const analysis::Measure& measure,
               const ViewOptions& options);

}  // namespace sonde::render
