#include "translator/kernel/exec.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "translator/core/session.h"
#include "translator/kernel/identity.h"
#include "translator/kernel/signal_actions.h"
#include "translator/kernel/signals.h"
#include "translator/support/elf.h"
#include "translator/support/limits.h"
#include "translator/support/program_memory.h"
#include "wire/executable.h"

namespace sonde::translator {
namespace {

using wire::Obstacle;
using wire::system_call;

// -1 if it cannot be read.
long length_of_list(uint64_t list) {
    uint64_t item = 0;
    for (long count = 0; list != 0; ++count) {
        if (!read_program(list + 8 * count, item)) return -1;
        if (item == 0) return count;
    }
    return 0;
}

const char** allocate_list(Pool& pool, size_t count) {
    return static_cast<const char**>(pool.allocate((count + 1) * sizeof(char*)));
}

const char* keep(Pool& pool, std::string_view text) {
    auto* copy = static_cast<char*>(pool.allocate(text.size() + 1));
    *std::ranges::copy(text, copy).out = '\0';
    return copy;
}

bool is_for_another_translator(uint64_t environment) {
    const long count = length_of_list(environment);
    uint64_t last = 0;
    std::array<char, wire::translate_prefix.size() + 1> start{};
    if (count <= 0 || !read_program(environment + 8 * (count - 1), last)) return false;
    read_program_text(last, start);
    return start.data() == wire::translate_prefix;
}

bool can_reach_recorder() {
    if (!is_recorded()) return false;
    const auto allows = [](const char* path, int mode) {
        const long result = system_call(SYS_faccessat2, AT_FDCWD, path, mode, AT_EACCESS);
        return result == 0 || (result == -ENOSYS && system_call(SYS_access, path, mode) == 0);
    };
    return allows(session_path().data(), R_OK | W_OK) &&
           allows(control().translator_path.data(), X_OK) &&
           allows(control().decoder_path.data(), R_OK);
}

bool is_declined(Thread& thread, std::string_view path, uint64_t arguments) {
    if (!control().asks_before_exec || thread.area_index == no_area) return false;
    std::array<char, 32 << 10> words;
    size_t size = std::min(path.size(), words.size() / 2);
    *std::copy_n(path.begin(), size++, words.begin()) = '\0';
    for (uint64_t word = 0; size < words.size() && read_program(arguments, word) && word != 0;
         arguments += 8) {
        read_program_text(word, std::span(words).subspan(size));
        size += std::strlen(&words[size]) + 1;
    }
    thread.area().answer = {};
    send(wire::MessageKind::asking,
         {bytes_of(wire::AskingMessage{thread.area_index}), bytes_of_text({words.data(), size})});
    return thread.area().answer[0] == 1;
}

long announce_and_run(Thread& thread, const SystemCall& call, Obstacle obstacle,
                      std::string_view path) {
    const auto pid = static_cast<int32_t>(system_call(SYS_getpid));
    name_thread_area(thread.area());
    send(wire::MessageKind::executing,
         {bytes_of(wire::ExecutingMessage{pid, obstacle}), bytes_of_text(path)});
    show_ignored_signals(thread);
    show_blocked_faults(thread);
    apply_program_limits(obstacle != Obstacle::none);
    const long result = pass_to_kernel(thread, call);
    make_room_within_limits(0);
    install_standing_handlers(thread);
    hide_blocked_faults(thread);
    send(wire::MessageKind::exec_failed, {bytes_of(wire::TaskMessage{pid})});
    return result;
}

}  // namespace

Executable::Executable(int directory, const char* path, int flags) {
    while (open(directory, path, flags)) {
        Line& line = lines_[script_count_];
        system_call(SYS_pread64, descriptor_, line.data(), line.size() - 1, 0);
        if (line[0] != '#' || line[1] != '!') {
            inspect_program();
            return;
        }
        if (!read_interpreter(line)) return;
        path = interpreters_[script_count_++].path;
        directory = AT_FDCWD;
        flags = 0;
    }
}

Executable::~Executable() {
    if (descriptor_ >= 0) system_call(SYS_close, descriptor_);
}

bool Executable::open(int directory, const char* path, int flags) {
    if (descriptor_ >= 0) system_call(SYS_close, descriptor_);
    descriptor_ = -1;
    struct stat status {};
    error_ = -system_call(SYS_newfstatat, directory, path, &status, flags);
    if (error_ != 0) return false;
    const Text by_descriptor("/proc/thread-self/fd/", directory);
    if (path[0] == '\0') path = by_descriptor.c_str();
    long access = system_call(SYS_faccessat2, directory, path, X_OK, AT_EACCESS);
    if (access == -ENOSYS) access = system_call(SYS_faccessat, directory, path, X_OK);
    error_ = !S_ISREG(status.st_mode) || access == -EACCES ? EACCES : 0;
    if (error_ != 0) return false;
    // Since Linux 6.14 the kernel can say whether it would refuse. Before, the flag is invalid.
    constexpr int only_check = 0x10000;  // AT_EXECVE_CHECK
    const std::array<const char*, 2> words{"", nullptr};
    const long verdict = system_call(SYS_execveat, directory, path, &words, &words[1], only_check);
    error_ = verdict == -ETXTBSY || verdict == -EACCES ? -verdict : 0;
    if (error_ != 0) return false;
    descriptor_ = system_call(SYS_openat, directory, path, O_RDONLY);
    if (descriptor_ < 0) obstacle_ = Obstacle::unknown;
    return descriptor_ >= 0;
}

bool Executable::read_interpreter(Line& line) {
    const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
    char* const limit = &line.back() - 1;
    char* end = std::find_if(line.data(), limit,
                             [](char letter) { return letter == '\n' || letter == '\0'; });
    char* path = std::find_if_not(line.data() + 2, end, is_blank);
    char* path_end = std::find_if(path, end, is_blank);
    const bool is_cut = path_end == limit && !is_blank(*limit) && *limit != '\n' && *limit != '\0';
    error_ = script_count_ == most_scripts ? ELOOP : path == end || is_cut ? ENOEXEC : 0;
    if (error_ != 0) return false;
    while (is_blank(end[-1])) --end;
    char* argument = std::find_if_not(path_end, end, is_blank);
    interpreters_[script_count_] = {path, argument < end ? argument : nullptr};
    *path_end = *end = '\0';
    return true;
}

void Executable::inspect_program() {
    ElfFile file;
    Path loader;
    if (!file.read(descriptor_)) {
        obstacle_ = Obstacle::foreign_program;  // The kernel may have a handler for it.
    } else if (file.read_interpreter(loader) && system_call(SYS_access, loader.data(), X_OK) != 0) {
        error_ = ENOENT;
    } else if (wire::inspect_executable(AT_FDCWD,
                                        Text("/proc/thread-self/fd/", descriptor_).c_str()) ==
               Obstacle::privileged) {
        obstacle_ = Obstacle::privileged;
    }
}

SystemCall Executable::plan_exec(const char* name, uint64_t arguments, uint64_t environment,
                                 Pool& pool) const {
    const long argument_count = length_of_list(arguments);
    const long variable_count = length_of_list(environment);
    if (argument_count < 0 || variable_count < 0) return {-EFAULT};
    if (script_count_ > 0) {
        const char** list = allocate_list(pool, argument_count + 2 * script_count_ + 1);
        const char** next = list;
        for (size_t index = script_count_; index-- > 0;) {
            *next++ = interpreters_[index].path;
            if (interpreters_[index].argument != nullptr) *next++ = interpreters_[index].argument;
        }
        *next++ = name;
        const auto* rest = reinterpret_cast<const char**>(arguments + 8);
        *std::copy_n(rest, std::max(argument_count - 1, 0L), next) = nullptr;
        arguments = address_of(list);
    }
    const char** variables = allocate_list(pool, variable_count + 1);
    std::copy_n(reinterpret_cast<const char**>(environment), variable_count, variables);
    variables[variable_count] = keep(
        pool, Text(wire::translate_prefix, session_path(), " ", descriptor_, " ", name).view());
    variables[variable_count + 1] = nullptr;
    return {SYS_execve,
            {address_of(control().translator_path.data()), arguments, address_of(variables)}};
}

long execute(Thread& thread, SystemCall call) {
    const bool is_at = call.number == SYS_execveat;
    uint64_t* arguments = &call.arguments[is_at ? 1 : 0];
    const int directory = is_at ? static_cast<int>(call.arguments[0]) : AT_FDCWD;
    const int flags = is_at ? static_cast<int>(call.arguments[4]) : 0;
    Path path;
    if ((flags & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW)) != 0 ||
        !read_program_text(arguments[0], path)) {
        return pass_to_kernel(thread, call);
    }
    arguments[0] = see_through(arguments[0]);
    const bool is_by_descriptor = directory != AT_FDCWD && path[0] != '/';
    const Text name = !is_by_descriptor ? Text(path.data())
                      : path[0] == '\0' ? Text("/dev/fd/", directory)
                                        : Text("/dev/fd/", directory, "/", path.data());
    Obstacle obstacle = !can_reach_recorder()                     ? Obstacle::no_access
                        : is_for_another_translator(arguments[2]) ? Obstacle::other_recording
                        : !can_afford_translator()                ? Obstacle::no_memory
                                                                  : Obstacle::none;
    if (const Executable executable(directory, reinterpret_cast<const char*>(arguments[0]), flags);
        executable.error() != 0) {
        obstacle = Obstacle::none;
    } else if (is_declined(thread, name.view(), arguments[1])) {
        obstacle = Obstacle::declined;
    } else if (executable.obstacle() != Obstacle::none) {
        obstacle = executable.obstacle();
    } else if (obstacle == Obstacle::none) {
        const SystemCall planned =
            executable.plan_exec(name.c_str(), arguments[1], arguments[2], thread.pool);
        const long result = planned.number < 0
                                ? planned.number
                                : announce_and_run(thread, planned, obstacle, name.view());
        thread.pool.release_all();
        if (result != -E2BIG) return result;
        obstacle = Obstacle::command_too_long;
    }
    // The kernel has the last word on errors.
    return obstacle == Obstacle::none ? pass_to_kernel(thread, call)
                                      : announce_and_run(thread, call, obstacle, name.view());
}

}  // namespace sonde::translator
