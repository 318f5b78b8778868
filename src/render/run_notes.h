// The stacks that the summary shows: a run's crashes, and its heaviest stack.
#pragma once

#include "analysis/origins.h"
#include "analysis/selection.h"
#include "render/terminal.h"

namespace sonde::render {

// Each with its stack, in about `most_lines` in all.
void add_crashes(Page& page, const analysis::Selection& selection, size_t most_lines);

// The calls that say the most, in a few lines. Nothing if there is only one.
void add_heaviest_stack(Page& page, const analysis::Origins& origins, const analysis::Costs& costs);

}  // namespace sonde::render
