#pragma once

#include "analysis/call_tree.h"
#include "render/terminal.h"

namespace sonde::render {

inline constexpr double default_tree_threshold = 0.01;

// A call tree as a table, and a line that says what it leaves out.
void add_tree_table(Page& page, const profile::Profile& profile, const analysis::Costs& costs,
                    const analysis::TreeOptions& options);

}  // namespace sonde::render
