// The three forms of `sonde stacks`. Each writes a recording with the metric `hits`.
#pragma once

#include <functional>
#include <span>

#include "capture/clock.h"
#include "capture/options.h"
#include "capture/record.h"
#include "capture/stacks/dump.h"

namespace sonde::capture::stacks {

// Sonde looks this often for what no signal announces.
inline constexpr profile::Time longest_sleep = 100 * millisecond;

struct Request {
    Options target;  // The command or process, the output, and the duration.

    std::optional<profile::Time> after;
    std::optional<profile::Time> interval;
    uint64_t count = 0;  // Of looks at an interval. 0 is no limit.

    std::string at;
    uint64_t hits = 0;

    std::string core;
    std::vector<std::string> files;  // Tried in place of those that the core names.
    std::string sysroot;

    // `when` is empty for a single look.
    std::function<void(std::span<const ProcessDump>, std::optional<profile::Time> when)> show;
    std::function<void(const ProcessDump&)> show_first_hit;
    std::function<void(std::span<const Tally>)> show_tallies;  // Most hits first.
};

// Every thread's stack in a running process, or in all the processes of a command.
Outcome look(const Request& request);

// Every thread's stack in a core file.
Outcome look_at_core(const Request& request);

// The stacks that reach `request.at`.
Outcome watch(const Request& request);

}  // namespace sonde::capture::stacks
