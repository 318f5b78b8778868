// The path that most of a cost takes.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/selection.h"

namespace sonde::analysis {

struct HeavyCall {
    profile::SourceLine line;  // The function's costliest line on the way to the next.
    int64_t total = 0;         // Of all stacks that begin with the functions up to this one.
};

// From the outermost function, always into the costliest callee, until a function costs more by
// itself than any callee does. Empty where the source has no stacks of its own.
std::vector<HeavyCall> heaviest_stack(const profile::Profile& profile, const Costs& costs);

}  // namespace sonde::analysis
