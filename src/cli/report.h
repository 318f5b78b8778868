#pragma once

#include <string>
#include <vector>

#include "cli/input.h"
#include "cli/view_options.h"

namespace sonde::cli {

struct ReportOptions {
    InputOptions input;
    std::string view;  // Empty for the summary or, with `function`, for its details.
    ViewWords words;
    std::string function;
    std::vector<std::string> source_map;
    bool json = false;
    bool tui = false;
};

int report(const ReportOptions& options);

}  // namespace sonde::cli
