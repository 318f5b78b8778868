// A counted recording in Callgrind's and Cachegrind's formats, as those tools would write it: with
// only the functions that were called, and each cost at the line of the innermost inlined code.
#pragma once

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

struct GrindLayout {
    bool has_addresses = true;  // At least one of these two.
    bool has_lines = true;
    bool has_jumps = true;
    bool numbers_names = true;
    std::vector<std::string> command;  // Empty for the run's.
    std::string header;                // More lines for Callgrind's.
};

// With the counts of calls.
void write_counted_callgrind(const analysis::Selection& selection, const ViewOptions& options,
                             const Sink& sink, const GrindLayout& layout = {});

void write_counted_cachegrind(const analysis::Selection& selection, const ViewOptions& options,
                              const Sink& sink, const GrindLayout& layout = {});

}  // namespace sonde::render
