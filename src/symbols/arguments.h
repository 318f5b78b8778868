// The values of a stopped frame's arguments, as far as the debug information gives them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "symbols/symbolizer.h"
#include "unwind/machine.h"

namespace sonde::symbols {

struct Argument {
    std::string name;
    // `42`, `true`, `'a'`, `RED`, `1.5`, `0x7ffc1000`, `0x402004 "text"`, `...` for an aggregate,
    // or `<optimized out>`. Bytes from the target are escaped, so that it is printable ASCII.
    std::string text;
};

struct StoppedFrame {
    unwind::Registers registers;  // As unwind::Cursor::registers().
    // The canonical frame address: the caller's stack pointer, as Cursor::sp() after a step.
    std::optional<uint64_t> cfa;
    uint64_t load_bias = 0;  // The module's run-time addresses less its link-time addresses.
    // False for the innermost frame and one that a signal interrupted. In a caller, only the
    // callee-saved registers are believed, whatever else `registers` holds.
    bool is_caller = false;
};

// The arguments of each function at a file offset: one list for each result of
// `module.resolve(file_offset)`, in the same order. A caller's offset lies within its call, as
// Cursor::pc() does. `memory` is asked for aligned words of the stack, and of data that an argument
// points to.
std::vector<std::vector<Argument>> read_arguments(Symbolizer& module, uint64_t file_offset,
                                                  const StoppedFrame& frame,
                                                  unwind::Memory& memory);

}  // namespace sonde::symbols
