// A process at one moment, before anything is named. It comes from a live process or from a core.
#pragma once

#include <sys/user.h>

#include <memory>

#include "capture/process/loaded_modules.h"
#include "capture/stacks/dump.h"
#include "unwind/machine.h"

namespace sonde::capture::stacks {

struct Code {
    AddressSpace places;
    std::vector<LoadedModule> modules;
};

// What a running process has mapped. `tid` is any of its living threads.
Code read_code(pid_t tid, std::span<const MapEntry> maps, ModuleCatalog& catalog);

struct Frame {
    Place place;
    symbols::StoppedFrame state;
};

struct SystemCall {
    long number = -1;  // If there is none.
    std::array<uint64_t, 4> arguments{};
};

struct ThreadImage {
    pid_t tid = 0;
    pid_t inner_tid = 0;  // As the process's own PID namespace and its locks have it.
    std::string name;
    char state = 0;
    std::optional<unwind::Registers> registers;
    uint64_t thread_pointer = 0;
    SystemCall unfinished_call;
    std::vector<Frame> frames;  // Innermost first.

    void take_registers(const user_regs_struct& values);
};

struct ProcessImage {
    pid_t pid = 0;
    std::string name;
    std::vector<std::string> command;
    std::optional<Fault> fault;
    Code code;
    std::shared_ptr<unwind::Memory> memory;
    std::vector<ThreadImage> threads;
    std::vector<std::string> notes;  // Sentences about what is missing.
};

// As StackWalker, but with each frame's registers. A stack that is cut ends in `truncated()`.
std::vector<Frame> walk_frames(const unwind::Registers& registers, unwind::Memory& memory,
                               const Code& code, ModuleCatalog& catalog);

}  // namespace sonde::capture::stacks
