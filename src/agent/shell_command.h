#pragma once

#include <string_view>

#include "wire/preload.h"

namespace sonde::agent {

inline constexpr const char* shell_path = "/bin/sh";

// system and popen start their shell with `environ`, which other threads may be reading. Rather
// than change that, or imitate their handling of signals and streams, give the shell a command that
// sets the agent's variables and replaces it with a second shell, which runs the original.
class ShellCommand {
public:
    ShellCommand(const wire::Preload& preload, std::string_view command);
    ShellCommand(const ShellCommand&) = delete;
    ShellCommand& operator=(const ShellCommand&) = delete;
    ~ShellCommand();

    // Null if it would be too long for the kernel.
    const char* text() const { return size_ < capacity ? text_ : nullptr; }

private:
    static constexpr size_t capacity = 128 << 10;  // The kernel's MAX_ARG_STRLEN.

    void append(std::string_view piece);

    char* text_;
    size_t size_ = 0;
};

}  // namespace sonde::agent
