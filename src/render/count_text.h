// The words for a counted recording's figures.
#pragma once

#include <string>

#include "analysis/counts/jumps.h"
#include "analysis/selection.h"
#include "render/terminal.h"

namespace sonde::render {

// The totals with their miss rates, and what the program zeroed. Nothing for other sources.
void add_count_totals(Page& page, const analysis::Selection& selection);

// What was counted between the program's marks and dumps, if it set any.
void add_marked_parts(Page& page, const analysis::Selection& selection);

// A sentence on costs by line that are not exact, or nothing.
std::string describe_placement(const analysis::Selection& selection, analysis::Placement placement);

// "12.5", "1,200" or "3.50 µs". Blank without calls.
std::string format_per_call(int64_t value, int64_t calls, const analysis::Measure& measure);

// "3 of 10". Blank for a jump that never ran.
std::string format_jumps(const analysis::JumpCount& jumps);

}  // namespace sonde::render
