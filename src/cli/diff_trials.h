// Reads both sides of a comparison, on all cores.
#pragma once

#include <string>
#include <vector>

#include "analysis/diff/trial.h"
#include "cli/input.h"

namespace sonde::cli {

struct LoadedRuns {
    std::vector<analysis::Trial> trials;
    std::string filter;  // In words.
};

// A trial for each run. A side with very many is summed into a few batches, whose spread tells the
// noise nearly as well, and whose memory does not follow their number. Throws base::Error.
LoadedRuns load_runs(const analysis::BySide<std::vector<std::string>>& files,
                     const InputOptions& options, Needs needs);

}  // namespace sonde::cli
