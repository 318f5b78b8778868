// What the commands that run a program, or attach to one, share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sonde::capture {
struct EventKind;
struct Options;
}  // namespace sonde::capture

namespace sonde::cli {

// As they were typed. Those that a command has no flag for stay as they are here.
struct RunOptions {
    std::vector<std::string> command;
    int pid = 0;
    std::string output;  // The recording.
    std::string duration;
    bool keep_running = false;
    bool no_wait = false;
    bool no_source = false;
    bool quiet = false;
};

// Throws base::Error for a bad duration.
capture::Options how_to_run(const RunOptions& options);

// The values of -e, with each event once. Throws base::Error.
std::vector<capture::EventKind> parse_event_lists(const std::vector<std::string>& lists);

// The value of --code-cache, or 0 for an empty text. Throws base::Error.
uint64_t parse_code_cache(const std::string& text);

}  // namespace sonde::cli
