#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): the library's.
class App;
}

namespace sonde::cli {

struct CountOptions {
    std::vector<std::string> command;
    std::string output;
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
    std::string duration;
    bool keep_running = false;
    bool no_wait = false;
    bool no_source = false;
    bool quiet = false;
};

CLI::App* add_count(CLI::App& app, CountOptions& options);

// 0 for an empty text. Throws base::Error.
uint64_t parse_code_cache(const std::string& text);

int count(const CountOptions& options);

}  // namespace sonde::cli
