// A counted recording in Callgrind's and Cachegrind's formats, as those tools would write it: with
// only the functions that were called, and each cost at the line of the innermost inlined code.
#pragma once

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// By instruction, with the counts of calls and of jumps.
void write_counted_callgrind(const analysis::Selection& selection, const ViewOptions& options,
                             const Sink& sink);

void write_counted_cachegrind(const analysis::Selection& selection, const ViewOptions& options,
                              const Sink& sink);

}  // namespace sonde::render
