// The filters that keep every cost, and change what the stacks are made of.
#pragma once

#include "analysis/filter.h"
#include "profile/profile.h"

namespace sonde::analysis {

// Puts a stand-in for its line, file or module in each function's place.
void group_functions(profile::Profile& profile, Group group);

// Cuts out the rounds of recursion that add no function to a stack, so that every function keeps
// its own cost and its total: a-a becomes a, and a-b-a-b becomes a-b, but a-b-a stays.
void fold_recursion(profile::Profile& profile);

// Puts each stack under a frame that names its thread.
void split_by_thread(profile::Profile& profile);

}  // namespace sonde::analysis
