#pragma once

#include <cstdint>
#include <string>

#include "cli/run_options.h"

namespace sonde::cli {

struct StacksOptions {
    RunOptions run;  // Its command can also be a core and its files.
    std::string at;
    int64_t hits = 1000;
    std::string after;
    std::string interval;
    int64_t count = 0;
    std::string sysroot;
};

int stacks(const StacksOptions& options);

}  // namespace sonde::cli
