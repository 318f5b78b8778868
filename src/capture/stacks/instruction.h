// A breakpoint stays in place while a thread passes it, or other threads could slip by: the thread
// runs a copy of the instruction elsewhere. This makes that copy. Most instructions do the same
// anywhere, but those that use their own address must be changed.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace sonde::capture::stacks {

inline constexpr uint8_t int3 = 0xcc;

// The longest instruction, and one byte more.
using CodeBytes = std::array<uint8_t, 16>;

struct MovedInstruction {
    CodeBytes bytes{};
    uint8_t length = 0;
    // It takes the place of rip in the operand, and must hold the address after the original. It
    // is rbp, rsi, rdi, r13, r14 or r15, by the processor's numbers.
    std::optional<uint8_t> base_register;
    // The original's displacement. The copy's is 1.
    std::optional<int32_t> branch;
    bool is_absolute = false;  // It goes to an address from a register or from memory.
    bool is_call = false;
    // It repeats or shows the trap flag, so it is run up to an int3 and not stepped.
    bool ends_in_trap = false;
};

// Empty for the few that cannot be moved, such as `syscall`.
std::optional<MovedInstruction> move_instruction(const CodeBytes& original);

}  // namespace sonde::capture::stacks
