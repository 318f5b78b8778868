#include "translator/core/operands.h"

#include <algorithm>

#include "translator/core/thread.h"
#include "translator/x86/decoder.h"

namespace sonde::translator {
namespace {

using enum Reg;

constexpr uint8_t ignored_prefix = 0x3e;  // ds
constexpr uint8_t register_field = 0x38;  // Of ModRM.
constexpr uint8_t has_sib = 4;
constexpr uint8_t absolute_sib = 0x25;

// Whether the prefix adds 8 to the base register, and to the index.
struct Extensions {
    bool base;
    bool index;
};

Extensions extensions_of(const ZydisDecodedInstruction& decoded) {
    const auto& raw = decoded.raw;
    switch (decoded.encoding) {
        case ZYDIS_INSTRUCTION_ENCODING_VEX:
            return {raw.vex.B == 0, raw.vex.X == 0};
        case ZYDIS_INSTRUCTION_ENCODING_EVEX:
            return {raw.evex.B == 0, raw.evex.X == 0};
        case ZYDIS_INSTRUCTION_ENCODING_XOP:
            return {raw.xop.B == 0, raw.xop.X == 0};
        default:
            return {raw.rex.B != 0, raw.rex.X != 0};
    }
}

bool is_relative(const Instruction& instruction) {
    const auto& modrm = instruction.decoded.raw.modrm;
    return instruction.has(ZYDIS_ATTRIB_HAS_MODRM) && modrm.mod == 0 && modrm.rm == 5;
}

bool uses_gs(const Instruction& instruction) {
    return instruction.has(ZYDIS_ATTRIB_HAS_SEGMENT_GS) &&
           instruction.decoded.mnemonic != ZYDIS_MNEMONIC_LEA;
}

size_t end_of_address(const Instruction& instruction) {
    const auto& raw = instruction.decoded.raw;
    return raw.modrm.offset + 1 + (instruction.has(ZYDIS_ATTRIB_HAS_SIB) ? 1 : 0) +
           raw.disp.size / 8;
}

// Copies the instruction with other bytes in the place of its ModRM, SIB and displacement.
template <class WriteAddress>
void copy_around_address(Assembler& code, const Instruction& instruction, WriteAddress write) {
    const auto& raw = instruction.decoded.raw;
    const Code start = code.here();
    code.copy(instruction.bytes.data(), raw.modrm.offset);
    for (uint8_t& prefix : std::span(start, raw.prefix_count)) {
        if (prefix == static_cast<uint8_t>(Segment::gs) && uses_gs(instruction))
            prefix = ignored_prefix;
    }
    write(static_cast<uint8_t>(instruction.bytes[raw.modrm.offset] & register_field));
    const size_t rest = end_of_address(instruction);
    code.copy(instruction.bytes.data() + rest, instruction.size - rest);
}

// All but the base of fs, which stays a prefix.
void write_address(Assembler& code, Reg to, const Mem& operand) {
    if (operand.is_fixed()) {
        code.mov(to, static_cast<uint64_t>(operand.offset));
    } else {
        code.lea(to, operand);
    }
    if (operand.segment != Segment::gs) return;
    const Reg other = to == rcx ? rdx : rcx;
    code.mov(slot::scratch, other);
    code.mov(other, slot::program_gs);
    code.lea(to, {to, 0, other});
    code.mov(other, slot::scratch);
}

// The prefix stays as it is, so the register must be in the half that it selects.
Reg choose_scratch(const Instruction& instruction, RegisterSet borrowed) {
    const RegisterSet taken = instruction.registers | borrowed;
    const auto choices = extensions_of(instruction.decoded).base
                             ? std::array{r8, r9, r10, r11, r14, r15}
                             : std::array{rsi, rdi, rbx, rcx, rdx, rax};
    const auto* found =
        std::ranges::find_if(choices, [&](Reg reg) { return (taken & set_of(reg)) == 0; });
    if (found == choices.end()) fail("no register is free at ", Hex{instruction.address});
    return *found;
}

Reg copy_through_register(Assembler& code, Instruction& instruction, RegisterSet borrowed) {
    decode_operands(instruction);
    const Reg scratch = choose_scratch(instruction, borrowed);
    code.mov(slot::of(scratch), scratch);
    write_address(code, scratch, instruction.operand);
    copy_around_address(code, instruction,
                        [&](uint8_t reg) { code.data<uint8_t>(reg | (number_of(scratch) & 7)); });
    code.mov(scratch, slot::of(scratch));
    return scratch;
}

// False if the address is out of reach.
bool copy_relative(Assembler& code, const Instruction& instruction) {
    const ZydisDecodedInstruction& decoded = instruction.decoded;
    const auto address = static_cast<int64_t>(instruction.end() + decoded.raw.disp.value);
    if (decoded.address_width != 64) return false;
    if (is_within_reach(code.here(), address)) {
        const auto end = static_cast<int64_t>(address_of(code.here()) + instruction.size);
        copy_around_address(code, instruction, [&](uint8_t /*reg*/) {
            code.data(instruction.bytes[decoded.raw.modrm.offset]);
            code.data(static_cast<int32_t>(address - end));
        });
    } else if (decoded.mnemonic == ZYDIS_MNEMONIC_LEA && decoded.operand_width == 64) {
        const auto to = static_cast<uint8_t>(decoded.raw.rex.R << 3 | decoded.raw.modrm.reg);
        code.mov(Reg{to}, static_cast<uint64_t>(address));
    } else if (fits_32_bits(address) && !extensions_of(decoded).index &&
               instruction.size < ZYDIS_MAX_INSTRUCTION_LENGTH) {
        copy_around_address(code, instruction, [&](uint8_t reg) {
            code.data<uint8_t>(reg | has_sib);
            code.data(absolute_sib);
            code.data(static_cast<int32_t>(address));
        });
    } else {
        return false;
    }
    return true;
}

void write_gs_base_access(Assembler& code, Instruction& instruction) {
    decode_operands(instruction);
    const Width width = instruction.decoded.operand_width == 64 ? Width::full : Width::half;
    if (instruction.decoded.mnemonic == ZYDIS_MNEMONIC_RDGSBASE) {
        return code.mov(instruction.target_register, slot::program_gs, width);
    }
    code.mov(slot::program_gs, 0);
    code.mov(slot::program_gs, instruction.target_register, width);
}

}  // namespace

bool can_copy(const Instruction& instruction) {
    const ZydisDecodedInstruction& decoded = instruction.decoded;
    constexpr uint8_t move_to_segment = 0x8e;
    constexpr uint8_t pop_gs = 0xa9;
    const bool loads_gs = decoded.mnemonic == ZYDIS_MNEMONIC_LGS ||
                          (decoded.mnemonic == ZYDIS_MNEMONIC_POP && decoded.opcode == pop_gs) ||
                          (decoded.mnemonic == ZYDIS_MNEMONIC_MOV &&
                           decoded.opcode == move_to_segment && decoded.raw.modrm.reg == 5);
    return !loads_gs && (!uses_gs(instruction) ||
                         (instruction.has_memory_operand() && decoded.address_width == 64 &&
                          !instruction.has(ZYDIS_ATTRIB_HAS_EVEX) &&
                          decoded.meta.category != ZYDIS_CATEGORY_AVX2GATHER));
}

Reg write_copy(Assembler& code, Instruction& instruction, RegisterSet borrowed) {
    const ZydisMnemonic mnemonic = instruction.decoded.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_RDGSBASE || mnemonic == ZYDIS_MNEMONIC_WRGSBASE) {
        write_gs_base_access(code, instruction);
    } else if (!uses_gs(instruction) && !is_relative(instruction)) {
        code.copy(instruction.bytes.data(), instruction.size);
    } else if (uses_gs(instruction) || !copy_relative(code, instruction)) {
        return copy_through_register(code, instruction, borrowed);
    }
    return none;
}

void write_copy_with_operand(Assembler& code, const Instruction& instruction, const Mem& operand) {
    if (!instruction.has_memory_operand())
        return code.copy(instruction.bytes.data(), instruction.size);
    constexpr uint8_t short_address = 0x67;
    const ZydisDecodedInstruction& decoded = instruction.decoded;
    const auto& raw = decoded.raw;
    code.data(Segment::gs);
    for (size_t i = 0; i < raw.modrm.offset; ++i) {
        uint8_t byte = instruction.bytes[i];
        const bool is_segment =
            (byte & 0xe7) == 0x26 || (byte & 0xfe) == static_cast<uint8_t>(Segment::fs);
        if (i < raw.prefix_count && (is_segment || byte == short_address)) continue;
        // An extended index would turn "no index" into r12.
        if (extensions_of(decoded).index && decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY) {
            if (i == raw.rex.offset) byte &= ~2;
        } else if (extensions_of(decoded).index && i == raw.prefix_count + 1U) {
            byte |= 0x40;
        }
        code.data(byte);
    }
    code.data<uint8_t>((instruction.bytes[raw.modrm.offset] & register_field) | has_sib);
    code.data(absolute_sib);
    code.data(static_cast<int32_t>(operand.offset));
    const size_t rest = end_of_address(instruction);
    code.copy(instruction.bytes.data() + rest, instruction.size - rest);
}

void write_target_load(Assembler& code, Instruction& instruction) {
    decode_operands(instruction);
    const Mem& operand = instruction.operand;
    if (instruction.target_register != none) {
        if (instruction.target_register != rax) code.mov(rax, instruction.target_register);
        return;
    }
    const bool is_far = operand.is_fixed() && !fits_32_bits(operand.offset) &&
                        !is_within_reach(code.here(), operand.offset);
    if (operand.segment != Segment::gs && !is_far) return code.mov(rax, operand);
    write_address(code, rax, operand);
    code.mov(rax, Mem{.base = rax,
                      .segment = operand.segment == Segment::fs ? Segment::fs : Segment::none});
}

}  // namespace sonde::translator
