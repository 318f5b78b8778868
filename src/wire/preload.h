// How the agent gets into a program, and out of its sight. The recorder uses this for the command,
// and the agent for everything that the command runs. Nothing here allocates or touches errno.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace sonde::wire {

inline constexpr std::string_view preload_prefix = "LD_PRELOAD=";
inline constexpr std::string_view session_prefix = "SONDE_SESSION=";

// Why a program's heap cannot be seen.
enum class Obstacle : uint32_t {
    none,
    static_program,
    foreign_program,  // Not for x86-64.
    other_libc,
    privileged,  // Setuid, setgid or file capabilities.
    no_access,   // The process can no longer reach the recorder.
    sanitizer,
    own_allocator,
    no_memory,
    command_too_long,
    other_recording,  // Another Sonde records it.
    only_listing,     // The loader will list its libraries instead of running it.
    declined,         // The user asked that it not be followed.
    unknown,
};

struct Preload {
    std::array<char, 512> agent_path;       // Free of what the loader or a shell would split on.
    std::array<char, 64> session_variable;  // "SONDE_SESSION=/proc/PID/fd/N".
    uint32_t uid;
    uint32_t gid;
};

// The value of the last variable that starts with `prefix`, as the loader reads them, or null.
const char* find_variable(char* const* environment, std::string_view prefix);

// AddressSanitizer's runtime ends the program unless it is the first library.
constexpr bool names_address_sanitizer(std::string_view libraries) {
    return libraries.find("libasan.so") != std::string_view::npos ||
           libraries.find("libclang_rt.asan") != std::string_view::npos;
}

// Whether a program that this process starts with this environment can reach the recorder.
Obstacle check_access(const Preload& preload, char* const* environment);

// An environment that loads the agent is the original and then two variables. The loader takes the
// last LD_PRELOAD, so the program's own stays in its place, and is repeated after the agent.
size_t extended_environment_bytes(const Preload& preload, char* const* environment);
char** extend_environment(const Preload& preload, char* const* environment, void* memory);

// Undoes that in place, also after a shell has merged and reordered the variables.
void restore_environment(char** environment, std::string_view agent_path);

}  // namespace sonde::wire
