// The terminal's views.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/selection.h"
#include "render/terminal.h"

namespace sonde::render {

struct ViewOptions {
    Terminal terminal;
    std::vector<std::string> files;  // Where the profile came from.
    std::string metric;              // Empty for the default or, in the summary, for all.
    // Leave out what has less than this fraction of the total. Each view has a default.
    std::optional<double> threshold;
    bool suggest_commands = false;  // End the summary with what to try next.
};

// The summary has no more lines than this, whatever the profile holds.
inline constexpr size_t summary_height = 70;

std::string summary_view(const analysis::Selection& selection, const ViewOptions& options);
std::string flat_view(const analysis::Selection& selection, const ViewOptions& options);
std::string tree_view(const analysis::Selection& selection, const ViewOptions& options);
std::string inverted_view(const analysis::Selection& selection, const ViewOptions& options);

}  // namespace sonde::render
