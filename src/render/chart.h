#pragma once

#include <cstddef>

#include "analysis/timeline.h"
#include "render/terminal.h"

namespace sonde::render {

// A timeline as an area in characters, with its resident size, its peak, its marks and the point
// that was chosen, and then a key to them. `clock` is what its positions count.
void add_chart(Page& page, const analysis::Timeline& timeline, profile::Clock clock, size_t chosen);

}  // namespace sonde::render
