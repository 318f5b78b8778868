// What a run did besides its metrics' tables: its crashes, its heaviest stack, and its use of the
// machine.
#pragma once

#include "analysis/origins.h"
#include "analysis/selection.h"
#include "render/terminal.h"

namespace sonde::render {

// Each with its stack, in about `most_lines` in all.
void add_crashes(Page& page, const analysis::Selection& selection, size_t most_lines);

// The calls that say the most, in a few lines. Nothing if there is only one.
void add_heaviest_stack(Page& page, const analysis::Origins& origins, const analysis::Costs& costs);

// A line of totals, for the summary.
void add_machine_use_line(Page& page, const analysis::Selection& selection);

// A table over time.
void add_machine_use_table(Page& page, const analysis::Selection& selection);

}  // namespace sonde::render
