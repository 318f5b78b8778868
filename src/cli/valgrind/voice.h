// What every tool of `sonde-valgrind` says, in lines that start with "==PID== ".
#pragma once

#include <span>

#include "capture/options.h"
#include "cli/check/log.h"
#include "cli/valgrind/invocation.h"

namespace sonde::cli {

class Voice {
public:
    // Throws base::Error if the log cannot be reached.
    explicit Voice(const Invocation& invocation);

    // For a run that leaves no recording. They refer to this voice.
    capture::Options run_options();

    Log& log() { return log_; }
    uint32_t first_pid() const { return first_pid_; }

    // Lines that -q drops, and lines that it keeps.
    void say(uint32_t pid, std::string_view text);
    void insist(uint32_t pid, std::string_view text);

    // The banner. Memcheck's reports have their own.
    void greet(uint32_t pid, const std::vector<std::string>& command);
    void warn(std::span<const profile::Warning> warnings);
    void mention_signal(uint32_t pid, int signal);
    // Says that the command became a program which is not followed.
    void mention_escape();

private:
    void begin(uint32_t pid);

    const Invocation& invocation_;
    Log log_;
    uint32_t first_pid_ = 0;
};

}  // namespace sonde::cli
