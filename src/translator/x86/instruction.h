// One instruction of the program, and what the translator needs to know of it.
#pragma once

#include <Zydis/DecoderTypes.h>

#include <array>
#include <cstdint>
#include <span>

#include "translator/x86/assembler.h"

namespace sonde::translator {

enum class Flow : uint8_t {
    plain,
    branch,          // Jcc.
    counted_branch,  // LOOP and JRCXZ, which have only a short form.
    jump,
    call,
    indirect_jump,
    indirect_call,
    function_return,
    system_call,
    request,      // To a tool, from valgrind.h or sonde.h. Natively it does nothing.
    transaction,  // XBEGIN.
    fault,        // It always faults, so what follows may be data.
    invalid,
    unsupported,
};

// The arithmetic flags, as in RFLAGS.
using Flags = uint16_t;
inline constexpr Flags carry_flag = 0x1;
inline constexpr Flags parity_flag = 0x4;
inline constexpr Flags adjust_flag = 0x10;
inline constexpr Flags zero_flag = 0x40;
inline constexpr Flags sign_flag = 0x80;
inline constexpr Flags overflow_flag = 0x800;
inline constexpr Flags all_flags = 0x8d5;

// Those of RFLAGS that control the CPU.
inline constexpr int32_t trap_flag = 0x100;
inline constexpr int32_t direction_flag = 0x400;
inline constexpr int32_t resume_flag = 0x10000;
inline constexpr int32_t alignment_check_flag = 0x40000;

// To and from the form that Assembler::flags_to_ax gives: the low byte in ah, and overflow in al.
constexpr uint64_t short_form_of(uint64_t flags) { return (flags & 0xff) << 8 | (flags >> 11 & 1); }
constexpr Flags flags_from_short_form(uint64_t ax) {
    return static_cast<Flags>(((ax >> 8 & 0xff) | (ax & 1) << 11) & all_flags);
}

// Bits in a set of all kinds of register. The general ones have the first 16.
inline constexpr unsigned first_vector_bit = 16;
inline constexpr unsigned first_mask_bit = 48;
inline constexpr uint64_t x87_registers = uint64_t{1} << 56;  // And those of MMX.

// A read or write of memory. One that does both is listed once.
struct Access {
    Mem address;
    uint16_t size;
    bool reads;
    bool writes;
};

struct Instruction {
    uint64_t address;
    uint64_t target;  // Of a direct transfer.
    std::array<uint8_t, 16> bytes;
    uint8_t size;
    Flow flow;
    Flags flags_read;
    Flags flags_replaced;  // Whatever its operands are.
    bool is_repeated;      // A string instruction with REP.
    bool is_unknown;       // To Zydis. `decoded` is of another instruction with the same shape.

    // Of a transfer that takes in the linkage table's stub that it goes to.
    uint8_t stub_instructions;
    uint64_t stub_jump;

    // These are set by `decode_operands`.
    bool has_operands;
    RegisterSet registers;
    RegisterSet written_registers;
    uint64_t other_registers;  // Vector, mask and x87.
    Reg target_register;       // Of an indirect transfer, unless its target is at `operand`.
    Mem operand;               // The one that ModRM encodes.
    uint8_t access_count;
    std::array<Access, 3> accesses;

    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;

    uint64_t end() const { return address + size; }
    bool has(ZydisInstructionAttributes attributes) const {
        return (decoded.attributes & attributes) != 0;
    }
    bool has_memory_operand() const {
        return has(ZYDIS_ATTRIB_HAS_MODRM) && decoded.raw.modrm.mod != 3;
    }
    std::span<const Access> all_accesses() const { return {accesses.data(), access_count}; }
};

}  // namespace sonde::translator
