// What the heap's views must know of other tools' files.
#pragma once

#include <string_view>
#include <vector>

#include "analysis/timeline.h"

namespace sonde::analysis {

// Throws base::Error for a file that has costs by stack, but not the heap that they came from.
void require_heap(const profile::Profile& profile, std::string_view view);

// What a timeline's positions count.
profile::Clock clock_of(const profile::Profile& profile, const Timeline& timeline);

// By `Snapshot::steps`: whether the stacks of all that is then live are known. Only Massif's
// snapshots can lack them.
std::vector<bool> find_detailed_steps(const profile::Profile& profile);

}  // namespace sonde::analysis
