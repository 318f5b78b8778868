// Whether a suppression's frames fit a stack. A frame that was inlined may be listed or left out,
// so one suppression serves every build of a program.
#pragma once

#include <functional>

#include "capture/checking/frame_names.h"
#include "capture/checking/suppressions.h"

namespace sonde::capture {

// With * and ? only.
bool matches_pattern(std::string_view pattern, std::string_view text);

// `spot` is asked for no more of the stack's `size` addresses than it takes to tell.
bool matches_stack(std::span<const Suppression::Frame> frames, size_t size,
                   const std::function<const NamedSpot&(size_t)>& spot);

}  // namespace sonde::capture
