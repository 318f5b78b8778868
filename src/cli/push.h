#pragma once

#include <string>
#include <vector>

#include "cli/push_options.h"

namespace sonde::cli {

struct PushCommandOptions {
    std::vector<std::string> files;
    PushOptions push;
    bool now = false;
    bool quiet = false;
};

int push_files(const PushCommandOptions& options);

}  // namespace sonde::cli
