#pragma once

#include <optional>

#include "unwind/machine.h"

namespace sonde::unwind {

// Evaluates the straight-line DWARF expressions that unwind tables use: those of PLT stubs, signal
// frames, realigned frames and hand-written assembly. `initial` starts on the stack.
std::optional<uint64_t> evaluate(Region expression, std::optional<uint64_t> initial,
                                 const Registers& registers, Memory& memory);

}  // namespace sonde::unwind
