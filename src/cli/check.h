#pragma once

#include <string>
#include <vector>

#include "cli/check/option_value.h"
#include "cli/run_options.h"

namespace sonde::cli {

struct CheckOptions {
    RunOptions run;
    std::vector<OptionValue> valgrind;  // In the order given.
    bool lists_errors = false;
    bool stop_on_error = false;
    std::string code_cache;
};

int check(const CheckOptions& options);

}  // namespace sonde::cli
