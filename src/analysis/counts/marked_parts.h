#pragma once

#include <string>
#include <vector>

#include "analysis/selection.h"

namespace sonde::analysis {

// From one mark to the next, as --from and --to name them.
struct MarkedPart {
    std::string from;
    std::string to;
    int64_t value = 0;  // Of the default metric.
};

// In order, without those that have no cost. Empty unless a counted recording has marks, which are
// exact there.
std::vector<MarkedPart> marked_parts(const Selection& selection);

}  // namespace sonde::analysis
