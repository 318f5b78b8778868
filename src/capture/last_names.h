#pragma once

#include <functional>

#include "capture/naming/namer.h"
#include "capture/options.h"

namespace sonde::capture {

// Waits until all is named, and calls `write` now and then and at the end. Downloads are given up
// once `is_hurried` says so.
void write_last_names(Namer& namer, const Options& options, const std::function<bool()>& is_hurried,
                      const std::function<void()>& write);

}  // namespace sonde::capture
