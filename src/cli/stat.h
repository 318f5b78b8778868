#pragma once

#include <string>
#include <vector>

#include "cli/run_options.h"

namespace sonde::cli {

struct StatOptions {
    RunOptions run;
    std::vector<std::string> events;  // Each is a list.
    bool detailed = false;
    unsigned runs = 1;
    bool json = false;
    std::string output;
};

int stat(const StatOptions& options);

}  // namespace sonde::cli
