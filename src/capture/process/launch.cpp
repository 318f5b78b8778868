#include "capture/process/launch.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>

#include "base/error.h"
#include "capture/process/proc.h"
#include "wire/executable.h"

namespace sonde::capture {
namespace {

[[noreturn]] void fail_to_fork(const std::string& name) {
    throw base::Error(fmt::format("cannot start {}: {}", name, base::describe_errno(errno)),
                      base::status_recording_failed);
}

[[noreturn]] void run_when_told(int channel, const std::vector<std::string>& command,
                                const wire::Preload* preload, const Launch::Host* host) {
    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);
    std::vector<char*> memory;
    char** environment = environ;
    if (preload != nullptr) {
        memory.resize(wire::extended_environment_bytes(*preload, environ) / sizeof(char*) + 1);
        environment = wire::extend_environment(*preload, environ, memory.data());
    }
    if (host != nullptr) {
        for (char** variable = environ; *variable != nullptr; ++variable) {
            memory.push_back(*variable);
        }
        memory.insert(memory.end(), {const_cast<char*>(host->variable.c_str()), nullptr});
        environment = memory.data();
    }
    char go = 0;
    if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) == 1) {
        execvpe(host != nullptr ? host->path.c_str() : arguments[0], arguments.data(), environment);
        const int error = errno;
        send(channel, &error, sizeof error, MSG_NOSIGNAL);
    }
    _exit(base::status_cannot_run);
}

}  // namespace

void fail_to_run(const std::string& name, int error) {
    std::string cause = base::describe_errno(error);
    const bool is_here = access(name.c_str(), F_OK) == 0;
    if (error == ENOENT && name.find('/') == std::string::npos) {
        cause = is_here ? fmt::format("it is not in PATH. Did you mean ./{}?", name)
                        : "command not found";
    } else if (error == ENOENT && is_here) {
        cause = "its interpreter or dynamic loader does not exist";
    }
    throw base::Error(fmt::format("cannot run {}: {}", name, cause),
                      error == ENOENT ? base::status_not_found : base::status_cannot_run);
}

std::string find_program(const std::string& name) {
    std::array<char, PATH_MAX> buffer{};
    const char* path = wire::find_executable(name.c_str(), getenv("PATH"), buffer);
    return path != nullptr ? path : name;
}

Launch::Launch(const std::vector<std::string>& command, const wire::Preload* preload,
               const std::function<void()>& prepare, const Host* host)
    : name_(host != nullptr ? host->path : command.front()) {
    siginfo_t child{};
    if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0) {
        strangers_ = read_children(getpid());
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_fork(name_);
    channel_ = base::Descriptor(ends[0]);
    const base::Descriptor far_end(ends[1]);
    pid_ = fork();
    if (pid_ < 0) fail_to_fork(name_);
    if (pid_ != 0) return;
    channel_.close();
    prepare();
    run_when_told(far_end.get(), command, preload, host);
}

Launch::~Launch() {
    if (!channel_) return;
    channel_.close();
    waitpid(pid_, nullptr, 0);
}

void Launch::start() {
    int error = 0;
    send(channel_.get(), "g", 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(channel_.get(), &error, sizeof error)) == sizeof error) {
        fail_to_run(name_, error);
    }
    channel_.close();
}

void Launch::reap() {
    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0) {
        if (WIFSTOPPED(status)) {
            if (child == pid_) stop_with_command(WSTOPSIG(status));
            continue;
        }
        std::erase(strangers_, child);
        if (child != pid_ || status_) continue;
        status_ = WIFSIGNALED(status) ? profile::ExitStatus{.signal = WTERMSIG(status)}
                                      : profile::ExitStatus{.code = WEXITSTATUS(status)};
    }
    has_tree_ended_ = status_ && (child < 0 || (!strangers_.empty() && children().empty()));
}

// The shell waits for Sonde, and would not notice that the program has stopped itself.
void Launch::stop_with_command(int signal) const {
    const bool is_job_control = signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
    if (!is_job_control || getpgid(pid_) != getpgrp()) return;
    raise(signal);
    const auto stat = read_task_stat(pid_, pid_);
    if (stat && stat->state == 'T') kill(pid_, SIGCONT);
}

std::vector<pid_t> Launch::children() const {
    std::vector<pid_t> children = read_children(getpid());
    std::erase_if(children,
                  [&](pid_t child) { return std::ranges::count(strangers_, child) != 0; });
    return children;
}

std::vector<pid_t> Launch::leaders() const { return status_ ? children() : std::vector{pid_}; }

std::vector<pid_t> Launch::tree() const { return read_descendants(children()); }

}  // namespace sonde::capture
