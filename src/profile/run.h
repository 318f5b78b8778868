// What ran: the command, its processes and their threads.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profile/ids.h"

namespace sonde::profile {

struct ExitStatus {
    int code = 0;
    int signal = 0;  // If not 0, the signal that ended the process.

    int shell_code() const { return signal != 0 ? 128 + signal : code; }
    bool operator==(const ExitStatus&) const = default;
};

struct Run {
    std::vector<std::string> command;
    std::string directory;
    std::string host;
    std::string cpu_model;
    std::string sonde_version;
    int64_t start_unix_ns = 0;
    std::string sampler;       // "perf", "timer", or empty where the CPU was not sampled.
    uint32_t frequency = 0;    // Samples for each second of CPU time.
    bool tracks_heap = false;  // The heap was asked for, whether or not it could be seen.
    // The rest change while recording.
    Time duration = 0;
    int64_t profiler_cpu = 0;          // Sampled time in Sonde's own code, which `cpu` leaves out.
    std::optional<ExitStatus> status;  // The command's, if it ended.

    bool operator==(const Run&) const = default;
};

enum class Ending : uint8_t {
    none,  // It was still running when the recording ended.
    exit,  // It exited or was killed.
    exec,  // Another image replaced it. Its blocks are neither unfreed nor leaks.
};

// One image of a process: `fork` and `exec` each start one.
struct Process {
    uint32_t pid = 0;
    std::optional<ProcessId> parent;  // The image that forked it or that it replaced.
    std::string name;
    std::vector<std::string> command;
    Time start = 0;
    Time end = 0;  // Meaningless while `ending` is `none`.
    Ending ending = Ending::none;
    bool heap_seen = false;  // Its allocations were tracked.

    bool operator==(const Process&) const = default;
};

struct Thread {
    ProcessId process{};
    uint32_t tid = 0;
    std::string name;

    bool operator==(const Thread&) const = default;
};

// A process's memory at one moment, in bytes, as the kernel counts it.
struct Usage {
    Time time = 0;
    ProcessId process{};
    uint64_t resident_anonymous = 0;
    uint64_t resident_files = 0;    // Shared memory included.
    uint64_t resident_highest = 0;  // The most that has been resident so far, of every kind.

    bool operator==(const Usage&) const = default;
};

// A moment that the program named.
struct Mark {
    Time time = 0;
    ThreadId thread{};
    std::string name;

    bool operator==(const Mark&) const = default;
};

// Something that makes the figures less than they seem, and what to do about it.
struct Warning {
    std::string id;
    std::string text;    // A sentence that starts in lower case.
    std::string remedy;  // A sentence, or empty.

    bool operator==(const Warning&) const = default;
};

}  // namespace sonde::profile
