// Two sides, of one or more runs each, function by function.
#pragma once

#include <optional>
#include <vector>

#include "analysis/diff/change.h"
#include "analysis/diff/pairing.h"

namespace sonde::analysis {

struct FunctionChange {
    profile::FunctionId function{};
    Change self;
    Change total;
};

struct Comparison {
    std::vector<Trial> trials;  // OLD's come first.
    BySide<size_t> runs;
    // Every change is in this measure's units. Its `total` is not used.
    Measure measure;
    Change total;
    Pairing pairing;
    // Those with a cost on either side, by the size of the change in self, and then in total.
    std::vector<FunctionChange> functions;
    std::vector<Change> unpaired;  // The own cost of each of `Pairing::unpaired`.

    RunCounts counts() const { return {runs, trials.size()}; }
    // What a trial's values are multiplied by, to have the measure's decimals.
    double scale_of(const Trial& trial) const;
};

// Each side must have a run. Throws base::Error if they measure different things.
Comparison compare(std::vector<Trial> trials, Group group);

}  // namespace sonde::analysis
