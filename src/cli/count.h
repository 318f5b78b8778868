#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/run_options.h"

namespace sonde::cli {

struct CountOptions {
    RunOptions run;
    bool cache = false;
    bool branches = false;
    bool time = false;
    std::string i1;
    std::string d1;
    std::string ll;
    std::vector<std::string> only;
    std::string instr_atstart = "yes";
    std::string collect_atstart = "yes";
    unsigned max_contexts = 200'000;
    std::string code_cache;
};

int count(const CountOptions& options);

}  // namespace sonde::cli
