#pragma once

#include <string>
#include <vector>

#include "cli/push_options.h"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's.
class App;
}

namespace sonde::cli {

struct PushCommandOptions {
    std::vector<std::string> files;
    PushOptions push;
    bool now = false;
    bool quiet = false;
};

CLI::App* add_push(CLI::App& app, PushCommandOptions& options);

// The options of `sonde record --push`.
void add_record_push_options(CLI::App& command, PushOptions& options);

int push_files(const PushCommandOptions& options);

}  // namespace sonde::cli
