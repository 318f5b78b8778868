#pragma once

#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): the library's.
class App;
}

namespace sonde::cli {

struct StatOptions {
    std::vector<std::string> command;
    int pid = 0;
    std::vector<std::string> events;  // Each is a list.
    bool detailed = false;
    unsigned runs = 1;
    bool json = false;
    std::string output;
    std::string duration;
    bool keep_running = false;
    bool no_wait = false;
};

CLI::App* add_stat(CLI::App& app, StatOptions& options);

int stat(const StatOptions& options);

}  // namespace sonde::cli
