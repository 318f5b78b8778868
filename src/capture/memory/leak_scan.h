// Sorts live blocks into the four kinds of profile/leaks.h.
#pragma once

#include <vector>

#include "capture/memory/pointer_graph.h"
#include "capture/memory/roots.h"
#include "profile/leaks.h"

namespace sonde::capture {

// Sites in the result are the blocks' own numbers, which are below `site_count`.
std::vector<profile::LeakRow> classify_blocks(const BlockIndex& blocks, const PointerGraph& graph,
                                              Roots& roots, size_t site_count);

}  // namespace sonde::capture
