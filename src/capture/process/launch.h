// The command that Sonde runs, and the tree of processes that grows from it. Sonde is a subreaper,
// so a daemon stays its child, and the tree has ended when Sonde has no children left.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "profile/run.h"
#include "wire/preload.h"

namespace sonde::capture {

// The file that a command's first word names, or the word itself if there is none.
std::string find_program(const std::string& name);

// Throws base::Error, with status 126 or 127, for an error number of execve.
[[noreturn]] void fail_to_run(const std::string& name, int error);

class Launch {
public:
    // A program that is executed in the command's place, with its arguments and one more variable.
    struct Host {
        std::string path;
        std::string variable;
    };

    // Forks a child that waits for `start`. It runs `prepare` first, and gets the agent unless
    // `preload` is null. No other thread may be running.
    Launch(const std::vector<std::string>& command, const wire::Preload* preload,
           const std::function<void()>& prepare, const Host* host = nullptr);
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;
    // A child that was never started exits.
    ~Launch();

    pid_t pid() const { return pid_; }

    // Throws base::Error with status 126 or 127 if the program cannot be run.
    void start();

    // Collects the children that have ended.
    void reap();

    // The command's own, once it has ended.
    const std::optional<profile::ExitStatus>& status() const { return status_; }
    bool has_tree_ended() const { return has_tree_ended_; }

    // The command while it runs, and then the processes that it left behind.
    std::vector<pid_t> leaders() const;
    std::vector<pid_t> tree() const;

private:
    void stop_with_command(int signal) const;
    std::vector<pid_t> children() const;

    std::string name_;
    std::vector<pid_t> strangers_;  // Children that are not the command's.
    pid_t pid_ = 0;
    base::Descriptor channel_;
    std::optional<profile::ExitStatus> status_;
    bool has_tree_ended_ = false;
};

}  // namespace sonde::capture
