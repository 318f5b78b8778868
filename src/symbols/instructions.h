// Decodes and prints x86-64 machine code.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/counts.h"
#include "symbols/bytes.h"

namespace sonde::symbols {

struct Decoded {
    uint64_t address = 0;
    uint8_t size = 1;
    bool is_jump = false;  // Or a return: the next instruction may not be the next to run.
    bool falls_through = true;
    // Where a jump or call leads or, if `is_through_slot`, the word that says where.
    std::optional<uint64_t> target;
    bool is_through_slot = false;
    // It is no jump or call, and uses the kernel or memory other than at the stack pointer.
    bool reaches_out = false;

    uint64_t end() const { return address + size; }
};

// One instruction after another, from the first byte. A byte that starts none stands alone.
std::vector<Decoded> decode(Region code);

struct DecodedJump {
    profile::Jump kind = profile::Jump::none;
    int32_t distance = 0;  // From the instruction's end, if it says.
};

// What jump the one instruction in `code` is. Calls and returns are none.
DecodedJump decode_jump(Region code);

// The name of a ZydisMnemonic, or empty.
std::string_view name_mnemonic(uint32_t mnemonic);

// The file of the decoder's library, as it is loaded here.
std::string decoder_path();

// The first instruction in Intel's syntax, or "(bad)".
std::string format_instruction(Region code);

}  // namespace sonde::symbols
