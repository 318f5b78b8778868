// What `view` and the HTML export share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/input.h"
#include "server/opened.h"

namespace sonde::cli {

struct ViewerOptions {
    std::vector<std::string> baseline;
    std::vector<std::string> source_map;
    std::vector<std::string> source_directories;
};

// Reads the files and the baseline. Throws base::Error.
server::Opened open_for_viewer(const InputOptions& input, const ViewerOptions& viewer);

// Its two steps, for a reader that opens the files again as they grow. Both throw base::Error.
std::optional<server::Summed> read_baseline(const InputOptions& input, const ViewerOptions& viewer);
server::Opened open_shown(const InputOptions& input, const ViewerOptions& viewer,
                          std::optional<server::Summed> baseline);

}  // namespace sonde::cli
