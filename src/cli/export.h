#pragma once

#include <string>

#include "cli/input.h"

namespace sonde::cli {

struct ExportOptions {
    InputOptions input;
    std::string output;
    std::string format;  // Empty to go by the output's ending.
};

int export_profile(const ExportOptions& options);

}  // namespace sonde::cli
