// A recording's errors on a terminal.
#pragma once

#include "analysis/errors.h"
#include "render/views.h"

namespace sonde::render {

std::string errors_view(const analysis::Selection& selection, const ViewOptions& options);

// The notes "Errors", "Heap" and "Open", for a checked run.
void add_check_totals(Page& page, const analysis::Selection& selection);

// For the summary. A row for each of the first errors, with the user's line. Crashes are left out.
void add_error_table(Page& page, const analysis::Selection& selection,
                     const analysis::Origins& origins);
// The first of those errors, with the inner part of each of its stacks. After a crash without
// any, what a check cannot see.
void add_first_error(Page& page, const analysis::Selection& selection,
                     const analysis::Origins& origins);

}  // namespace sonde::render
