#pragma once

#include <string>

#include "cli/input.h"
#include "cli/view_options.h"

namespace sonde::cli {

struct ExportOptions {
    InputOptions input;
    std::string output;
    std::string format;  // Empty to go by the output's ending.
    std::string view;    // For CSV.
    ViewWords words;
};

int export_profile(const ExportOptions& options);

}  // namespace sonde::cli
