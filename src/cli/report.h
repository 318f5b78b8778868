#pragma once

#include <string>

#include "cli/input.h"

namespace sonde::cli {

struct ReportOptions {
    InputOptions input;
    std::string view = "summary";
    std::string threshold;  // A percentage, with or without its sign. Empty for the view's own.
    bool json = false;
};

int report(const ReportOptions& options);

}  // namespace sonde::cli
