#pragma once

#include <string>
#include <vector>

#include "cli/check/option_value.h"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's.
class App;
}

namespace sonde::cli {

struct CheckOptions {
    std::vector<std::string> command;
    std::vector<OptionValue> valgrind;  // In the order given.
    std::string output;
    bool lists_errors = false;
    bool stop_on_error = false;
    std::string code_cache;
    std::string duration;
    bool keep_running = false;
    bool no_wait = false;
    bool no_source = false;
    bool quiet = false;
};

CLI::App* add_check(CLI::App& app, CheckOptions& options);

int check(const CheckOptions& options);

}  // namespace sonde::cli
