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

// What `Time` counts.
enum class Clock : uint8_t {
    nanoseconds,
    none,          // The source gives no times, so all are 0.
    instructions,  // These two are Massif's.
    bytes,
};

// What the source knows of callers.
enum class Callers : uint8_t {
    stacks,
    // Each sample's stack is one frame, with that place's own cost. `Profile::arcs` has the calls.
    arcs,
    estimated,  // The samples' stacks were made from the arcs.
};

// Of a profile that another tool wrote. None of it is stored.
struct Import {
    std::string format;  // As `export --format` names it. Empty for a recording.
    Clock clock = Clock::nanoseconds;
    Callers callers = Callers::stacks;
    bool shares_by_calls = false;  // An arc's cost is its share of the callee's, by call count.
    // The heap's rows are the differences between snapshots, so only live bytes mean anything.
    bool has_only_snapshots = false;
    std::vector<std::string> suppressions;  // Patterns of leaks that the file itself excuses.

    bool operator==(const Import&) const = default;
};

struct Run {
    std::vector<std::string> command;
    std::string directory;
    std::string host;
    std::string cpu_model;
    std::string caches;  // The geometry of the simulated caches, if any were.
    std::string sonde_version;
    int64_t start_unix_ns = 0;
    std::string sampler;       // "perf", "timer", or empty where the CPU was not sampled.
    uint32_t frequency = 0;    // Samples for each second of CPU time.
    bool tracks_heap = false;  // The heap was asked for, whether or not it could be seen.
    bool tracks_pages = false;
    // If not 0, one allocation was seen for about this many bytes, and the heap's rows hold scaled
    // estimates. They then have no temporaries, and there is no leak scan.
    uint64_t heap_sample = 0;
    bool is_attached =
        false;                // The first process was running already. Its older blocks are unseen.
    bool is_counted = false;  // It was made by `sonde count`: see counts.h.
    std::vector<std::string> only;  // Counting was on only inside these functions.
    bool is_checked = false;        // It was made by `sonde check`: see checks.h.
    bool checks_definedness = false;
    bool tracks_origins = false;
    bool tracks_descriptors = false;
    // A run that is rotated has a file for each part, numbered from 1. Times in all of them count
    // from the start of the run: a part lasts from `begin` to `duration`.
    uint64_t id = 0;  // Random.
    uint32_t part = 0;
    Time begin = 0;
    // The rest change while recording.
    Time paused = 0;  // For how long, in all, it has been paused or delayed.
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
    // Of blocks that it was not seen to allocate: from before a fork or an attach, or no blocks.
    uint64_t unknown_frees = 0;
    std::string why_not_scanned;  // A clause, if a leak scan was tried and failed.
    // If not 0, it is the sum of so many images of one name, and has no id and no peak. Not stored.
    uint32_t pooled = 0;

    bool operator==(const Process&) const = default;
};

struct Thread {
    ProcessId process{};
    uint32_t tid = 0;
    std::string name;

    bool operator==(const Thread&) const = default;
};

// A process at one moment, as the kernel counts it. Sizes are in bytes.
struct Usage {
    Time time = 0;
    ProcessId process{};
    uint64_t resident_anonymous = 0;
    uint64_t resident_files = 0;    // Shared memory included.
    uint64_t resident_highest = 0;  // The most that has been resident so far, of every kind.
    // The rest are totals for all its threads, since the image began or was attached to.
    int64_t user_time = 0;
    int64_t system_time = 0;
    uint64_t minor_faults = 0;
    uint64_t major_faults = 0;
    uint64_t voluntary_switches = 0;
    uint64_t involuntary_switches = 0;
    uint64_t bytes_read = 0;  // By system calls, from anything.
    uint64_t bytes_written = 0;
    uint64_t read_calls = 0;
    uint64_t write_calls = 0;

    bool operator==(const Usage&) const = default;
};

// A process's resident memory at one moment, by purpose, in bytes. The parts do not overlap. One is
// taken whenever the heap or the resident size has reached a new height, as far as time allows.
struct MemorySplit {
    Time time = 0;
    ProcessId process{};
    uint64_t allocator = 0;    // The pages that the allocator holds, in use or free.
    uint64_t mappings = 0;     // Other anonymous and shared memory.
    uint64_t static_data = 0;  // The pages of modules that have been written to.
    uint64_t stacks = 0;
    uint64_t files = 0;     // Code, and other mapped files.
    uint64_t profiler = 0;  // Sonde's own library and buffers.
    // Not a part: the live blocks' bytes. It exceeds `allocator` where they are untouched.
    uint64_t requested = 0;

    bool operator==(const MemorySplit&) const = default;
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
