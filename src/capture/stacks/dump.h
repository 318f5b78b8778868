// What `sonde stacks` finds, with names, for the user to read.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "profile/ids.h"
#include "symbols/arguments.h"

namespace sonde::capture::stacks {

// One function of a stack. An address in inlined code gives several.
struct Call {
    std::string function;  // Demangled, or a remark in brackets.
    std::string module;    // Its path. Empty for a remark.
    std::string file;
    uint32_t line = 0;
    bool is_inlined = false;
    std::vector<symbols::Argument> arguments;
};

// What keeps a thread waiting.
struct Wait {
    enum class Kind : uint8_t { mutex, rwlock, join };

    Kind kind = Kind::mutex;
    uint64_t address = 0;  // Of the lock.
    std::string variable;  // The global that is or holds the lock: "bank+40". Or empty.
    pid_t owner = 0;       // The thread that it waits for, or 0 if that is not known.
    bool has_timeout = false;
    bool is_shared = false;  // Between processes.
};

struct ThreadDump {
    pid_t tid = 0;
    std::string name;
    char state = 0;  // As in /proc/PID/stat, or 0 in a core.
    std::optional<Wait> wait;
    std::vector<Call> calls;  // Innermost first.
};

struct Fault {
    pid_t tid = 0;
    int signal = 0;
    std::optional<uint64_t> address;
    pid_t sender = 0;
};

struct ProcessDump {
    pid_t pid = 0;
    std::string name;
    std::optional<Fault> fault;
    std::vector<ThreadDump> threads;
    // In each, a thread waits for the next, and the last for the first.
    std::vector<std::vector<pid_t>> deadlocks;
};

// How often one stack reached the place.
struct Tally {
    uint64_t hits = 0;
    std::vector<Call> calls;  // Without arguments.
};

}  // namespace sonde::capture::stacks
