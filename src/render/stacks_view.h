// Threads' stacks, and the stacks that reach a place, as `sonde stacks` prints them. No line is
// cut to the terminal's width, since the text is often pasted into a bug report.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "render/terminal.h"

namespace sonde::render {

struct CallText {
    std::string function;  // Demangled, in full.
    std::string place;     // "parse.c:10", or the module.
    bool is_own = false;   // Not the system's code.
    bool is_inlined = false;
    std::vector<std::pair<std::string, std::string>> arguments;
};

struct ThreadText {
    int id = 0;
    std::string name;
    std::string state;            // "sleeping", or empty.
    std::string awaited;          // "the mutex journal, held by thread 12", or empty.
    std::vector<CallText> calls;  // Innermost first.
};

struct ProcessText {
    int id = 0;
    std::string name;
    std::string fault;  // "SIGSEGV (Segmentation fault) at address 0x10", or empty.
    int faulting_thread = 0;
    std::vector<ThreadText> threads;
    std::vector<std::vector<int>> deadlocks;
};

struct TallyText {
    int64_t hits = 0;
    std::vector<CallText> calls;
};

// Deadlocks come first. Threads whose states and stacks are equal are shown together.
std::string stacks_view(std::span<const ProcessText> processes, std::string_view title,
                        const Terminal& terminal);

// The process has one thread.
std::string first_hit_view(std::string_view place, const ProcessText& process,
                           const Terminal& terminal);

// The most frequent stacks, after joining those that read the same.
std::string tallies_view(std::string_view place, std::span<const TallyText> tallies,
                         const Terminal& terminal);

}  // namespace sonde::render
