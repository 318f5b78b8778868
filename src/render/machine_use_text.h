// What a run took of the machine, by the kernel's own counts.
#pragma once

#include "analysis/selection.h"
#include "render/terminal.h"

namespace sonde::render {

// A line of totals, for the summary.
void add_machine_use_line(Page& page, const analysis::Selection& selection);

// A table over time.
void add_machine_use_table(Page& page, const analysis::Selection& selection);

}  // namespace sonde::render
