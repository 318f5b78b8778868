#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/sampling/event_names.h"
#include "profile/ids.h"

namespace sonde::capture {

enum class Sampler : uint8_t { automatic, perf, timer };

struct Options {
    std::vector<std::string> command;
    pid_t pid = 0;       // A running process, in place of a command.
    std::string output;  // A pattern for `output_path`.
    bool cpu = true;
    bool heap = true;
    bool wall = false;
    bool pages = false;
    uint64_t heap_sample = 0;
    uint32_t frequency = 999;
    Sampler sampler = Sampler::automatic;
    std::vector<EventKind> events;
    profile::Time delay = 0;
    std::optional<profile::Time> duration;  // From the start, so it includes `delay`.
    profile::Time rotation = 0;             // The length of each file, or 0 for one file.
    uint32_t files_kept = 0;                // 0 for all.
    bool keep_running = false;              // After `duration`.
    bool no_wait = false;                   // End with the command, whatever it leaves behind.
    bool keeps_source = true;
    std::string version;
    // A translated run ends with the command and all that is translated, whatever else lives on.
    bool waits_only_for_translated = false;
    // In a translated run, a program that this declines runs natively, with no warning. If it is
    // empty, all are followed.
    std::function<bool(const std::string& path, const std::vector<std::string>& arguments)>
        follows_exec;
    std::function<void(pid_t)> on_launch;  // Before the command starts. It may throw.
    // On the thread that writes, which has the recorder's signals blocked. It must not wait.
    std::function<void(const std::string& path)> on_finished_file;
    // Receives a line of news for the user, on any thread. `is_vital` ones survive -q.
    std::function<void(std::string_view line, bool is_vital)> say;
};

}  // namespace sonde::capture
