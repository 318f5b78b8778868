#pragma once

#include <string>
#include <vector>

#include "cli/push_options.h"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's.
class App;
}

namespace sonde::cli {

struct RecordOptions {
    std::vector<std::string> command;
    std::string output;
    bool cpu = false;
    bool heap = false;
    bool wall = false;
    bool pages = false;
    std::string heap_sample;
    int pid = 0;
    unsigned frequency = 999;
    std::string sampler;
    std::vector<std::string> events;
    std::string delay;
    std::string duration;
    std::string rotate;
    unsigned keep = 0;
    bool no_source = false;
    bool keep_running = false;
    bool no_wait = false;
    bool quiet = false;
    PushOptions push;
};

CLI::App* add_record(CLI::App& app, RecordOptions& options);

int record(const RecordOptions& options);

}  // namespace sonde::cli
