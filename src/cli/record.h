#pragma once

#include <string>
#include <vector>

#include "cli/push_options.h"
#include "cli/run_options.h"

namespace sonde::cli {

struct RecordOptions {
    RunOptions run;
    bool cpu = false;
    bool heap = false;
    bool wall = false;
    bool pages = false;
    std::string heap_sample;
    unsigned frequency = 999;
    std::string sampler;
    std::vector<std::string> events;
    std::string delay;
    std::string rotate;
    unsigned keep = 0;
    PushOptions push;
};

int record(const RecordOptions& options);

}  // namespace sonde::cli
