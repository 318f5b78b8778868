// What the filters on stacks do to a counted recording's other tables. Each step is part of the
// step of `reshape` that it is named after, and does nothing to other profiles.
#pragma once

#include <functional>

#include "analysis/filter.h"
#include "analysis/patterns.h"

namespace sonde::analysis {

// Leftover arcs have no stacks to filter. Where a shape changes functions, they become stacks of
// one call, under `[other contexts]`. Where it picks stacks, that label keeps their cost.
void give_up_leftover_arcs(profile::Profile& profile, const Shape& shape);

// Whether some of these functions ran, but none was ever called.
bool are_only_inlined(const profile::Profile& profile, const FunctionSet& functions);

// A thread's body is often inlined into the library function that starts it. Such a function leaves
// the set, since no caller of the user's could take its cost.
void spare_outermost_hosts(const profile::Profile& profile, FunctionSet& library);

void hide_counted_code(profile::Profile& profile, const FunctionSet& hidden);
void keep_counted_modules(profile::Profile& profile, const ModuleSet& kept);

// `group_of` gives the line that stands for a line's group.
void group_counted_code(profile::Profile& profile, Group group,
                        const std::function<profile::SourceLine(profile::SourceLine)>& group_of);

}  // namespace sonde::analysis
