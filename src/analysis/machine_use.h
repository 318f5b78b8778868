// What the selected processes took of the machine, by the kernel's own counts.
#pragma once

#include <optional>
#include <vector>

#include "analysis/selection.h"

namespace sonde::analysis {

// In `count` equal stretches of the selection's time, or none if the recording has no such counts.
// Each has its end, and the increase in each total. Its resident sizes are the sums at that end.
std::vector<profile::Usage> machine_use(const Selection& selection, size_t count);

// The same in up to 20 stretches, as many as the counts' precision allows. An imported file has
// none.
std::vector<profile::Usage> machine_use_over_time(const Selection& selection);

// Whether these counts are all that a timeline can show, since the heap was not recorded.
bool has_only_machine_use(const Selection& selection);

}  // namespace sonde::analysis
