// A block before it is translated: instructions that follow one another, through branches that are
// not taken, up to the first other transfer.
#pragma once

#include "translator/core/cache.h"

#include <span>

namespace sonde::translator {

inline constexpr uint32_t most_block_instructions = 64;

// Flags whose present values the program may yet read.
struct LiveFlags {
    Flags before;
    Flags at_next;
    Flags at_target;
};

struct Draft {
    std::array<Instruction, most_block_instructions> instructions;
    std::array<LiveFlags, most_block_instructions> live;
    uint32_t count;
    Variant variant;
    Variant next_variant;  // Of the blocks that it leads to.
    Function function;
    bool is_volatile;
    bool is_replaced;  // By the tool. Its one instruction is a return.
    // Registers that no instruction uses, as many as the tool asks for. Never rax, rcx or rdx.
    RegisterSet borrowed;
    RegisterSet used;  // By the instructions, if the tool borrows any.
    RegisterSet written;
    std::array<Reg, 2> spares;

    std::span<const Instruction> all_instructions() const { return {instructions.data(), count}; }
    uint64_t address() const { return instructions[0].address; }
    uint64_t end() const { return instructions[count - 1].end(); }
};

// False if no instruction can be fetched there.
bool draft_block(uint64_t address, Variant variant, Draft& draft);

// All of them, unless the code is in a stable region.
Flags live_flags_at(uint64_t address, Variant variant);

}  // namespace sonde::translator
