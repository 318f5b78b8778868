#include "wire/preload.h"

#include <elf.h>
#include <unistd.h>

#include <algorithm>

#include "wire/system_call.h"

namespace sonde::wire {
namespace {

size_t count_variables(char* const* environment) {
    size_t count = 0;
    while (environment != nullptr && environment[count] != nullptr) ++count;
    return count;
}

bool starts_with(const char* text, std::string_view prefix) {
    return std::ranges::all_of(prefix, [&](char letter) { return *text++ == letter; });
}

std::string_view own_preloads(char* const* environment) {
    const char* value = find_variable(environment, preload_prefix);
    return value != nullptr ? value : "";
}

}  // namespace

const char* find_variable(char* const* environment, std::string_view prefix) {
    for (size_t i = count_variables(environment); i-- > 0;) {
        if (starts_with(environment[i], prefix)) return environment[i] + prefix.size();
    }
    return nullptr;
}

Obstacle check_access(const Preload& preload, char* const* environment) {
    if (find_variable(environment, "LD_TRACE_LOADED_OBJECTS=") != nullptr) {
        return Obstacle::only_listing;
    }
    if (find_variable(environment, session_prefix) != nullptr) return Obstacle::other_recording;
    if (names_address_sanitizer(own_preloads(environment))) return Obstacle::sanitizer;
    // A process that has changed user may hold capabilities now which exec will take away.
    const bool is_same_user =
        system_call(SYS_geteuid) == preload.uid && system_call(SYS_getuid) == preload.uid &&
        system_call(SYS_getegid) == preload.gid && system_call(SYS_getgid) == preload.gid;
    const char* session_path = preload.session_variable.data() + session_prefix.size();
    if (!is_same_user || system_call(SYS_access, preload.agent_path.data(), R_OK) != 0 ||
        system_call(SYS_access, session_path, R_OK | W_OK) != 0) {
        return Obstacle::no_access;
    }
    return Obstacle::none;
}

size_t extended_environment_bytes(const Preload& preload, char* const* environment) {
    return (count_variables(environment) + 3) * sizeof(char*) + preload_prefix.size() +
           std::string_view(preload.agent_path.data()).size() + own_preloads(environment).size() +
           2;
}

char** extend_environment(const Preload& preload, char* const* environment, void* memory) {
    const size_t count = count_variables(environment);
    char** extended = static_cast<char**>(memory);
    std::copy_n(environment, count, extended);
    char* text = reinterpret_cast<char*>(extended + count + 3);
    extended[count] = text;
    extended[count + 1] = const_cast<char*>(preload.session_variable.data());
    extended[count + 2] = nullptr;

    text = std::ranges::copy(preload_prefix, text).out;
    text = std::ranges::copy(std::string_view(preload.agent_path.data()), text).out;
    if (find_variable(environment, preload_prefix) != nullptr) {
        *text++ = ':';
        text = std::ranges::copy(own_preloads(environment), text).out;
    }
    *text = '\0';
    return extended;
}

void restore_environment(char** environment, std::string_view agent_path) {
    char** kept = environment;
    char** end = environment;
    bool has_own_preload = false;
    for (; *end != nullptr; ++end) {
        char* variable = *end;
        if (starts_with(variable, session_prefix)) continue;
        if (starts_with(variable, preload_prefix)) {
            char* value = variable + preload_prefix.size();
            if (starts_with(value, agent_path)) {
                if (has_own_preload || value[agent_path.size()] != ':') continue;
                variable += agent_path.size() + 1;
                std::ranges::copy(preload_prefix, variable);
            }
            has_own_preload = true;
        }
        *kept++ = variable;
    }
    std::fill(kept, end, nullptr);
    // Some runtimes, Go's for one, find the auxiliary vector by walking past the environment's end.
    // The two spare words make an entry that they ignore.
    if (end - kept == 2) kept[1] = reinterpret_cast<char*>(AT_IGNORE);
}

}  // namespace sonde::wire
