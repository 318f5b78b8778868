#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): the library's.
class App;
}

namespace sonde::cli {

struct StacksOptions {
    std::vector<std::string> command;  // A program and its arguments, or a core and its files.
    int pid = 0;
    std::string at;
    int64_t hits = 1000;
    std::string duration;
    std::string after;
    std::string interval;
    int64_t count = 0;
    std::string sysroot;
    std::string output;
    bool no_wait = false;
    bool quiet = false;
    std::string version;  // Sonde's.
};

CLI::App* add_stacks(CLI::App& app, StacksOptions& options);

int stacks(const StacksOptions& options);

}  // namespace sonde::cli
