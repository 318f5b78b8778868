// What `sonde count` measures beside its samples. The samples are by calling context: a caller's
// frame is its call site, and the innermost frame is the callee's entry. The same events are
// counted once more by instruction, summed over contexts. Every row is a change since the last, and
// has a thread and a time, so filters on those are exact.
#pragma once

#include <cstdint>
#include <string_view>

#include "profile/ids.h"

namespace sonde::profile {

// The path of a module of kind `label`. Its frame ends a stack, and has all the cost of the
// contexts below that stack which were not kept. `Profile::leftover_arcs` tells whose cost that is.
inline constexpr std::string_view other_contexts = "[other contexts]";

// In `Profile::instruction_frames`, an instruction that a filter has left out.
inline constexpr FrameId no_frame{UINT32_MAX};

// What one execution of an instruction adds to `instructions`, `Dr`, `Dw`, `Bc` and `Bi`.
struct CountedInstruction {
    uint8_t size = 0;
    uint8_t instructions = 1;  // More for a call through a linkage table's stub.
    uint8_t reads = 0;
    uint8_t writes = 0;
    uint8_t conditional_branches = 0;
    uint8_t indirect_branches = 0;

    bool operator==(const CountedInstruction&) const = default;
};

enum class Jump : uint8_t { none, conditional, direct, indirect };

// Instructions that follow one another and are executed equally often. Runs can overlap, and take
// their instructions in turn from `Profile::instructions`.
struct CodeRun {
    ModuleId module{};
    uint64_t offset = 0;  // In the file, as frames have it.
    uint32_t instruction_count = 0;
    Jump jump = Jump::none;     // What its last instruction is.
    int32_t jump_distance = 0;  // From the run's end to that jump's target, or 0 if unknown.

    bool operator==(const CodeRun&) const = default;
};

struct Execution {
    Time time = 0;
    ThreadId thread{};
    CodeRunId run{};
    int64_t count = 0;
    int64_t jumps = 0;  // How many of them ended with the jump taken.

    bool operator==(const Execution&) const = default;
};

// Cost of one instruction that does not follow from its executions, such as cache misses.
struct InstructionEvent {
    Time time = 0;
    ThreadId thread{};
    CodeRunId run{};
    uint32_t instruction = 0;  // Its position in the run.
    MetricId metric{};
    int64_t value = 0;

    bool operator==(const InstructionEvent&) const = default;
};

// Code with one source position. Spans take their lines in turn from `Profile::span_lines`,
// innermost function first. An instruction belongs to a span that holds its first byte.
struct CodeSpan {
    ModuleId module{};
    uint64_t offset = 0;
    uint32_t size = 0;
    uint32_t line_count = 0;  // At least 1.

    bool operator==(const CodeSpan&) const = default;
};

// The contexts that were not kept as stacks, summed by their last call.
struct LeftoverArc {
    Time time = 0;
    ThreadId thread{};
    FrameId site{};    // The callee's own frame where there is no call: a signal, a stack's start.
    FrameId callee{};  // Its entry.
    MetricId metric{};
    int64_t self = 0;
    // With all that is below them, but only of the contexts in which the callee's function is not
    // on the stack already. So a function's arcs add up to what its total lacks.
    int64_t total = 0;

    bool operator==(const LeftoverArc&) const = default;
};

// The calls of a function that have returned, with their callees' time. In picoseconds.
struct CallTimes {
    Time time = 0;
    ThreadId thread{};
    FrameId callee{};
    int64_t returns = 0;
    int64_t sum = 0;
    int64_t shortest = 0;  // These two may take in earlier rows' calls as well.
    int64_t longest = 0;

    bool operator==(const CallTimes&) const = default;
};

// The program asked for its counts to be zeroed. Loading drops the process's samples and the rows
// above whose times are from `from` to `to`, both included.
struct Zeroing {
    ProcessId process{};
    Time from = 0;
    Time to = 0;

    bool operator==(const Zeroing&) const = default;
};

}  // namespace sonde::profile
