#include "agent/launch.h"

#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "agent/dynamic_symbols.h"
#include "agent/memory.h"
#include "agent/session.h"
#include "agent/shell_command.h"
#include "agent/start.h"
#include "agent/timer.h"
#include "wire/executable.h"

namespace sonde::agent {
namespace {

using Strings = char* const*;
using wire::Notice;
using wire::Obstacle;

struct {
    decltype(::execve)* execve;
    decltype(::execvpe)* execvpe;
    decltype(::fexecve)* fexecve;
    int (*execveat)(int, const char*, Strings, Strings, int);
    decltype(::posix_spawn)* posix_spawn;
    decltype(::posix_spawnp)* posix_spawnp;
    decltype(::system)* system;
    decltype(::popen)* popen;
} next;

enum class Search : bool { no, in_path };

struct Program {
    const char* path;
    Search search = Search::no;
    int directory = AT_FDCWD;
};

// Whether the agent can follow the process into a program. Empty if there is nothing to follow or
// to report: the recording is over, or the program will not start.
[[gnu::noinline]] std::optional<Obstacle> examine(Program program, Strings environment) {
    ensure_started();
    if (!check_recorder() || !is_readable(page_start(reinterpret_cast<uint64_t>(program.path)))) {
        return std::nullopt;
    }
    std::array<char, 1024> buffer;
    const char* path = program.path;
    if (program.search == Search::in_path) {
        path = wire::find_executable(path, wire::find_variable(environ, "PATH="), buffer);
    }
    const Obstacle obstacle = wire::check_access(session.control->preload, environment);
    if (obstacle == Obstacle::none) {
        return path != nullptr ? wire::inspect_executable(program.directory, path) : obstacle;
    }
    const bool exists = wire::system_call(SYS_faccessat, program.directory, path, F_OK) == 0;
    return exists ? std::optional(obstacle) : std::nullopt;
}

// Calls `start` with an environment that loads the agent. After vfork, only the stack is ours.
template <class Start>
[[gnu::always_inline]] inline int start_with_agent(Strings environment, Start start) {
    const wire::Preload& preload = session.control->preload;
    void* memory = alloca(wire::extended_environment_bytes(preload, environment));
    return start(wire::extend_environment(preload, environment, memory));
}

template <class Exec>
[[gnu::always_inline]] inline int replace_image(Program program, Strings environment, Exec exec) {
    const auto obstacle = examine(program, environment);
    if (!obstacle) return exec(environment);
    if (*obstacle == Obstacle::none) return start_with_agent(environment, exec);
    const long pid = wire::system_call(SYS_getpid);
    send_notice(Notice::Kind::replacing, *obstacle, pid, program.path);
    discard_pending_samples();
    const int result = exec(environment);
    send_notice(Notice::Kind::exec_failed, *obstacle, pid, program.path);
    return result;
}

template <class Spawn>
[[gnu::always_inline]] inline int spawn_child(Program program, Strings environment, pid_t* pid,
                                              Spawn spawn) {
    const auto obstacle = examine(program, environment);
    if (!obstacle) return spawn(pid, environment);
    if (*obstacle == Obstacle::none) {
        return start_with_agent(environment,
                                [&](Strings extended) { return spawn(pid, extended); });
    }
    pid_t unwanted = 0;
    if (pid == nullptr) pid = &unwanted;
    const int error = spawn(pid, environment);
    if (error == 0) send_notice(Notice::Kind::running, *obstacle, *pid, program.path);
    return error;
}

template <class Run>
[[gnu::always_inline]] inline auto run_in_shell(const char* command, Run run) {
    auto obstacle = examine({shell_path}, environ);
    if (command == nullptr || !obstacle) return run(command);
    if (*obstacle == Obstacle::none) {
        const ShellCommand wrapped(session.control->preload, command);
        if (wrapped.text() != nullptr) return run(wrapped.text());
        obstacle = Obstacle::command_too_long;
    }
    send_notice(Notice::Kind::running, *obstacle, 0, shell_path);
    return run(command);
}

[[gnu::always_inline]] inline int exec_file(Program program, Strings arguments,
                                            Strings environment) {
    return replace_image(program, environment, [&](Strings chosen) {
        return (program.search == Search::in_path ? next.execvpe : next.execve)(program.path,
                                                                                arguments, chosen);
    });
}

enum class Ending : bool { null, null_and_environment };

int exec_list(Program program, const char* first, va_list rest, Ending ending) {
    va_list counting;
    va_copy(counting, rest);
    size_t count = 1;
    for (const char* word = first; word != nullptr; word = va_arg(counting, const char*)) ++count;
    va_end(counting);
    auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
    arguments[0] = const_cast<char*>(first);
    for (size_t i = 1; i < count; ++i) arguments[i] = va_arg(rest, char*);
    return exec_file(program, arguments, ending == Ending::null ? environ : va_arg(rest, Strings));
}

std::array<char, 32> path_of_descriptor(int descriptor) {
    std::array<char, 32> path{"/proc/self/fd/"};
    char* end = path.data() + std::string_view(path.data()).size();
    char* const digits = end;
    for (auto rest = static_cast<unsigned>(descriptor); rest != 0 || end == digits; rest /= 10) {
        *end++ = static_cast<char>('0' + rest % 10);
    }
    std::reverse(digits, end);
    return path;
}

}  // namespace

void find_launchers() {
    bind(next.execve, find_next("execve"));
    bind(next.execvpe, find_next("execvpe"));
    bind(next.fexecve, find_next("fexecve"));
    bind(next.execveat, find_next("execveat"));
    bind(next.posix_spawn, find_next("posix_spawn"));
    bind(next.posix_spawnp, find_next("posix_spawnp"));
    bind(next.system, find_next("system"));
    bind(next.popen, find_next("popen"));
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

[[gnu::visibility("default")]] int execve(const char* path, Strings arguments,
                                          Strings environment) noexcept {
    return exec_file({path}, arguments, environment);
}

[[gnu::visibility("default")]] int execv(const char* path, Strings arguments) noexcept {
    return exec_file({path}, arguments, environ);
}

[[gnu::visibility("default")]] int execvpe(const char* name, Strings arguments,
                                           Strings environment) noexcept {
    return exec_file({name, Search::in_path}, arguments, environment);
}

[[gnu::visibility("default")]] int execvp(const char* name, Strings arguments) noexcept {
    return exec_file({name, Search::in_path}, arguments, environ);
}

[[gnu::visibility("default")]] int execl(const char* path, const char* first, ...) noexcept {
    va_list rest;
    va_start(rest, first);
    const int result = exec_list({path}, first, rest, Ending::null);
    va_end(rest);
    return result;
}

[[gnu::visibility("default")]] int execlp(const char* name, const char* first, ...) noexcept {
    va_list rest;
    va_start(rest, first);
    const int result = exec_list({name, Search::in_path}, first, rest, Ending::null);
    va_end(rest);
    return result;
}

[[gnu::visibility("default")]] int execle(const char* path, const char* first, ...) noexcept {
    va_list rest;
    va_start(rest, first);
    const int result = exec_list({path}, first, rest, Ending::null_and_environment);
    va_end(rest);
    return result;
}

[[gnu::visibility("default")]] int fexecve(int descriptor, Strings arguments,
                                           Strings environment) noexcept {
    const auto path = path_of_descriptor(descriptor);
    return replace_image({path.data()}, environment, [&](Strings chosen) {
        return next.fexecve(descriptor, arguments, chosen);
    });
}

[[gnu::visibility("default")]] int execveat(int directory, const char* path, Strings arguments,
                                            Strings environment, int flags) noexcept {
    const auto own_path = path_of_descriptor(directory);
    const bool is_descriptor = (flags & AT_EMPTY_PATH) != 0 && *path == '\0';
    const Program program{is_descriptor ? own_path.data() : path, Search::no, directory};
    return replace_image(program, environment, [&](Strings chosen) {
        if (next.execveat != nullptr)
            return next.execveat(directory, path, arguments, chosen, flags);
        errno = static_cast<int>(
            -wire::system_call(SYS_execveat, directory, path, arguments, chosen, flags));
        return -1;
    });
}

[[gnu::visibility("default")]] int posix_spawn(pid_t* pid, const char* path,
                                               const posix_spawn_file_actions_t* actions,
                                               const posix_spawnattr_t* attributes,
                                               Strings arguments, Strings environment) {
    return spawn_child({path}, environment, pid, [&](pid_t* child, Strings chosen) {
        return next.posix_spawn(child, path, actions, attributes, arguments, chosen);
    });
}

[[gnu::visibility("default")]] int posix_spawnp(pid_t* pid, const char* name,
                                                const posix_spawn_file_actions_t* actions,
                                                const posix_spawnattr_t* attributes,
                                                Strings arguments, Strings environment) {
    return spawn_child(
        {name, Search::in_path}, environment, pid, [&](pid_t* child, Strings chosen) {
            return next.posix_spawnp(child, name, actions, attributes, arguments, chosen);
        });
}

[[gnu::visibility("default")]] int system(const char* command) {
    return run_in_shell(command, [](const char* text) { return next.system(text); });
}

[[gnu::visibility("default")]] FILE* popen(const char* command, const char* mode) {
    return run_in_shell(command, [&](const char* text) { return next.popen(text, mode); });
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace sonde::agent
