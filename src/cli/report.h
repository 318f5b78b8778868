#pragma once

#include <string>
#include <vector>

#include "cli/input.h"
#include "cli/view_options.h"

namespace sonde::cli {

struct ReportOptions {
    InputOptions input;
    std::string view = "summary";
    ViewWords words;
    std::string function;
    std::vector<std::string> source_map;
    bool json = false;
};

int report(const ReportOptions& options);

}  // namespace sonde::cli
