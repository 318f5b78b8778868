// What a run did besides its metrics: its crashes, and its use of the machine.
#pragma once

#include "analysis/selection.h"
#include "render/terminal.h"

namespace sonde::render {

// Each with its stack, in about `most_lines` in all.
void add_crashes(Page& page, const analysis::Selection& selection, size_t most_lines);

// A line of totals, for the summary.
void add_machine_use_line(Page& page, const analysis::Selection& selection);

// A table over time.
void add_machine_use_table(Page& page, const analysis::Selection& selection);

}  // namespace sonde::render
