#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "profile/run.h"
#include "wire/preload.h"

namespace sonde::capture {

struct Explanation {
    std::string_view cause;  // A clause.
    std::string_view remedy;
};

Explanation explain(wire::Obstacle obstacle);

// The programs whose heaps could not be tracked, and why.
class UnseenHeaps {
public:
    // `pid` is 0 if it is unknown. A `change` of -1 takes an earlier call back.
    void add(wire::Obstacle obstacle, pid_t pid, const std::string& name, int change = 1);

    // A program that the kernel saw run, and that the agent never reported from.
    void add_silent(pid_t pid, const std::string& name) { silent_[pid] = name; }

    std::vector<profile::Warning> warnings() const;

    // Those that ran without the agent, as a short list.
    std::string names() const;

private:
    std::map<wire::Obstacle, std::map<std::string, int64_t>> names_;
    std::map<pid_t, int64_t> explained_;
    std::map<pid_t, std::string> silent_;
};

}  // namespace sonde::capture
