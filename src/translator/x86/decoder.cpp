#include "translator/x86/decoder.h"

#include <Zydis/Decoder.h>
#include <asm/prctl.h>

#include <algorithm>
#include <span>

#include "translator/support/library.h"
#include "translator/support/memory.h"
#include "translator/support/program_memory.h"
#include "wire/system_call.h"

namespace sonde::translator {
namespace {

struct Zydis {
    ZydisDecoder decoder;
    decltype(&ZydisDecoderDecodeInstruction) decode_instruction;
    decltype(&ZydisDecoderDecodeOperands) decode_operands;
    decltype(&ZydisMnemonicGetString) name_of;
    std::array<uint64_t, 8> thread_block;  // Its canary is at 0x28.
    bool can_write_segment_bases;
};

Zydis zydis;

// valgrind.h marks a request with four rotations of rdi, and then this exchange of rbx with itself.
constexpr std::array<uint8_t, 19> valgrind_request = {0x48, 0xc1, 0xc7, 3,    0x48, 0xc1, 0xc7,
                                                      13,   0x48, 0xc1, 0xc7, 61,   0x48, 0xc1,
                                                      0xc7, 51,   0x48, 0x87, 0xdb};
constexpr int64_t sonde_request_offset = 0x646e6f53;  // Of the nop in sonde.h.

void write_fs_base(uint64_t base) {
    if (zydis.can_write_segment_bases) {
        asm volatile("wrfsbase %0" : : "r"(base) : "memory");
    } else {
        wire::system_call(SYS_arch_prctl, ARCH_SET_FS, base);
    }
}

bool is_valgrind_request(const Instruction& instruction) {
    std::array<uint8_t, valgrind_request.size()> bytes{};
    return instruction.decoded.raw.modrm.mod == 3 && instruction.size == 3 &&
           instruction.bytes[2] == valgrind_request.back() &&
           read_program(instruction.end() - bytes.size(), bytes) && bytes == valgrind_request;
}

Flow flow_of(const Instruction& instruction) {
    const ZydisDecodedInstruction& decoded = instruction.decoded;
    const bool is_far = decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    const bool is_direct = decoded.raw.imm[0].is_relative != 0;
    switch (decoded.mnemonic) {
        case ZYDIS_MNEMONIC_JMP:
            return is_far ? Flow::unsupported : is_direct ? Flow::jump : Flow::indirect_jump;
        case ZYDIS_MNEMONIC_CALL:
            return is_far ? Flow::unsupported : is_direct ? Flow::call : Flow::indirect_call;
        case ZYDIS_MNEMONIC_RET:
            return is_far ? Flow::unsupported : Flow::function_return;
        case ZYDIS_MNEMONIC_IRET:
        case ZYDIS_MNEMONIC_IRETD:
        case ZYDIS_MNEMONIC_IRETQ:
            return Flow::unsupported;
        case ZYDIS_MNEMONIC_JRCXZ:
        case ZYDIS_MNEMONIC_JECXZ:
        case ZYDIS_MNEMONIC_LOOP:
        case ZYDIS_MNEMONIC_LOOPE:
        case ZYDIS_MNEMONIC_LOOPNE:
            return Flow::counted_branch;
        case ZYDIS_MNEMONIC_SYSCALL:
            return Flow::system_call;
        case ZYDIS_MNEMONIC_XBEGIN:
            return Flow::transaction;
        case ZYDIS_MNEMONIC_UD0:
        case ZYDIS_MNEMONIC_UD1:
        case ZYDIS_MNEMONIC_UD2:
        case ZYDIS_MNEMONIC_HLT:
        case ZYDIS_MNEMONIC_INT1:
        case ZYDIS_MNEMONIC_INT3:
        case ZYDIS_MNEMONIC_INT:
            return Flow::fault;
        case ZYDIS_MNEMONIC_NOP:
            return decoded.raw.disp.value == sonde_request_offset ? Flow::request : Flow::plain;
        case ZYDIS_MNEMONIC_XCHG:
            return is_valgrind_request(instruction) ? Flow::request : Flow::plain;
        default:
            return is_direct ? Flow::branch : Flow::plain;
    }
}

// A shift by 0 and a comparison repeated 0 times leave the flags alone.
bool may_keep_flags(const Instruction& instruction) {
    const ZydisDecodedInstruction& decoded = instruction.decoded;
    if (instruction.is_repeated) return true;
    const bool is_shift = decoded.meta.category == ZYDIS_CATEGORY_SHIFT ||
                          decoded.meta.category == ZYDIS_CATEGORY_ROTATE;
    const bool is_by_one = decoded.opcode == 0xd0 || decoded.opcode == 0xd1;
    return is_shift && !is_by_one && (decoded.raw.imm[0].value.u & 31) == 0;
}

void summarise(Instruction& instruction) {
    const ZydisDecodedInstruction& decoded = instruction.decoded;
    instruction.size = decoded.length;
    instruction.target = instruction.end() + decoded.raw.imm[0].value.s;
    instruction.flow = flow_of(instruction);
    instruction.is_repeated =
        instruction.has(ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE) &&
        decoded.meta.category == ZYDIS_CATEGORY_STRINGOP;
    const ZydisAccessedFlags& flags = *decoded.cpu_flags;
    instruction.flags_read = flags.tested & all_flags;
    instruction.flags_replaced =
        may_keep_flags(instruction)
            ? 0
            : (flags.modified | flags.set_0 | flags.set_1 | flags.undefined) & all_flags;
}

uint64_t other_register(ZydisRegister reg) {
    if (reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31) {
        return uint64_t{1} << (first_vector_bit + (reg - ZYDIS_REGISTER_XMM0) % 32);
    }
    if (reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7) {
        return uint64_t{1} << (first_mask_bit + reg - ZYDIS_REGISTER_K0);
    }
    return reg >= ZYDIS_REGISTER_ST0 && reg <= ZYDIS_REGISTER_MM7 ? x87_registers : 0;
}

bool touches_no_data(const ZydisDecodedInstruction& decoded) {
    switch (decoded.meta.category) {
        case ZYDIS_CATEGORY_NOP:
        case ZYDIS_CATEGORY_WIDENOP:
        case ZYDIS_CATEGORY_PREFETCH:
        case ZYDIS_CATEGORY_PREFETCHWT1:
        case ZYDIS_CATEGORY_CLDEMOTE:
        case ZYDIS_CATEGORY_CLFLUSHOPT:
        case ZYDIS_CATEGORY_CLWB:
            return true;
        default:
            return decoded.mnemonic == ZYDIS_MNEMONIC_CLFLUSH;
    }
}

Mem memory_of(const Instruction& instruction, const ZydisDecodedOperandMem& operand) {
    Mem memory{general_register(operand.base), operand.disp.value, general_register(operand.index),
               std::max<uint8_t>(operand.scale, 1)};
    if (operand.segment == ZYDIS_REGISTER_FS) memory.segment = Segment::fs;
    if (operand.segment == ZYDIS_REGISTER_GS) memory.segment = Segment::gs;
    if (operand.base == ZYDIS_REGISTER_RIP || operand.base == ZYDIS_REGISTER_EIP) {
        memory.offset += static_cast<int64_t>(instruction.end());
    }
    if (instruction.decoded.address_width == 32 && operand.base != ZYDIS_REGISTER_RSP) {
        memory.has_short_address = !memory.is_fixed();
        if (memory.is_fixed()) memory.offset &= UINT32_MAX;
    }
    return memory;
}

void add_memory_operand(Instruction& instruction, const ZydisDecodedOperand& operand) {
    Mem memory = memory_of(instruction, operand.mem);
    instruction.registers |= set_of(memory.base) | set_of(memory.index);
    const bool is_hidden = operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    if (!is_hidden) instruction.operand = memory;
    if (operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN || operand.mem.type == ZYDIS_MEMOP_TYPE_MIB ||
        touches_no_data(instruction.decoded) ||
        instruction.access_count == instruction.accesses.size()) {
        return;
    }
    const auto size = static_cast<uint16_t>(std::max(operand.size / 8, 1));
    const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (is_hidden && memory.base == Reg::rsp && writes) memory.offset -= size;
    instruction.accesses[instruction.access_count++] = {
        memory, size, (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0, writes};
}

// Instructions that are newer than Zydis come with VEX or EVEX, where the length follows from the
// opcode map alone. So a known one of the same shape is decoded instead. If the CPU does not have
// the real one either, the copy raises SIGILL as it should.
bool decode_by_shape(Instruction& instruction, size_t size) {
    constexpr uint8_t vex = 0xc4;
    constexpr uint8_t evex = 0x62;
    constexpr uint8_t map_with_immediate = 3;
    auto bytes = instruction.bytes;
    uint8_t* prefix = bytes.data();
    if (*prefix == static_cast<uint8_t>(Segment::fs)) ++prefix;
    if (*prefix != vex && *prefix != evex) return false;
    const bool is_evex = *prefix == evex;
    const uint8_t map = prefix[1] & (is_evex ? 0x07 : 0x1f);
    if (map < 2 || map == 4 || map > 6) return false;  // In the others, lengths vary.
    const uint8_t* modrm = prefix + (is_evex ? 5 : 4);
    // The register fields may name general registers, as they do in CMPccXADD.
    const unsigned named = (~prefix[1] >> 4 & 8) | (*modrm >> 3 & 7);
    const unsigned second = ~prefix[2] >> 3 & 15;
    const bool has_immediate = map == map_with_immediate;
    // VPALIGNR or VPSHUFB, with the same extensions of the address's registers.
    prefix[1] =
        (prefix[1] & 0xe0) | (is_evex ? 0x10 : 0) | (has_immediate ? map_with_immediate : 2);
    prefix[2] = is_evex ? 0x7d : 0x79;
    if (is_evex) prefix[3] = 0x08;
    prefix[is_evex ? 4 : 3] = has_immediate ? 0x0f : 0x00;
    if (!ZYAN_SUCCESS(zydis.decode_instruction(&zydis.decoder, &instruction.context, bytes.data(),
                                               size, &instruction.decoded))) {
        return false;
    }
    summarise(instruction);
    instruction.flags_read = all_flags;
    instruction.is_unknown = true;
    decode_operands(instruction);
    instruction.registers |= 1U << named | 1U << second;
    if (*modrm >> 6 == 3) instruction.registers |= 0x101 << (*modrm & 7);
    instruction.written_registers = instruction.registers;
    return true;
}

}  // namespace

const char* name_of(ZydisMnemonic mnemonic) { return zydis.name_of(mnemonic); }

Reg general_register(ZydisRegister reg) {
    const auto from = [&](ZydisRegister first) { return Reg{static_cast<uint8_t>(reg - first)}; };
    if (reg < ZYDIS_REGISTER_AL || reg > ZYDIS_REGISTER_R15) return Reg::none;
    if (reg >= ZYDIS_REGISTER_RAX) return from(ZYDIS_REGISTER_RAX);
    if (reg >= ZYDIS_REGISTER_EAX) return from(ZYDIS_REGISTER_EAX);
    if (reg >= ZYDIS_REGISTER_AX) return from(ZYDIS_REGISTER_AX);
    return from(reg >= ZYDIS_REGISTER_AH ? ZYDIS_REGISTER_AH : ZYDIS_REGISTER_AL);
}

void load_decoder(const char* library_path, bool can_write_segment_bases) {
    const Library library(library_path);
    zydis.can_write_segment_bases = can_write_segment_bases;
    library.find("ZydisDecoderDecodeInstruction", zydis.decode_instruction);
    library.find("ZydisDecoderDecodeOperands", zydis.decode_operands);
    library.find("ZydisMnemonicGetString", zydis.name_of);
    decltype(&ZydisDecoderInit) initialise = nullptr;
    library.find("ZydisDecoderInit", initialise);
    const DecoderScope scope;
    initialise(&zydis.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

uint64_t read_fs_base() {
    uint64_t base = 0;
    if (zydis.can_write_segment_bases) {
        asm volatile("rdfsbase %0" : "=r"(base));
    } else {
        wire::system_call(SYS_arch_prctl, ARCH_GET_FS, &base);
    }
    return base;
}

// Instructions without VEX leave the upper parts of the registers alone.
DecoderScope::DecoderScope() : fs_base_(read_fs_base()) {
    asm volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movaps %%xmm\\n, 16*\\n(%0); .endr"
                 :
                 : "r"(vectors_.data())
                 : "memory");
    write_fs_base(address_of(zydis.thread_block.data()));
}

DecoderScope::~DecoderScope() {
    write_fs_base(fs_base_);
    asm volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movaps 16*\\n(%0), %%xmm\\n; .endr"
                 :
                 : "r"(vectors_.data())
                 : "memory");
}

bool decode(uint64_t address, uint64_t limit, Instruction& instruction) {
    size_t size = std::min<uint64_t>(instruction.bytes.size(), limit - address);
    const auto* source = reinterpret_cast<const void*>(address);
    if (!copy_guarded(instruction.bytes.data(), source, size)) {
        size = std::min(size, page_bytes - address % page_bytes);
        if (!copy_guarded(instruction.bytes.data(), source, size)) return false;
    }
    instruction.address = address;
    instruction.stub_instructions = 0;
    instruction.has_operands = instruction.is_unknown = false;
    const ZyanStatus status = zydis.decode_instruction(
        &zydis.decoder, &instruction.context, instruction.bytes.data(), size, &instruction.decoded);
    if (status == ZYDIS_STATUS_NO_MORE_DATA) return false;
    if (ZYAN_SUCCESS(status)) {
        summarise(instruction);
        return true;
    }
    if (decode_by_shape(instruction, size)) return true;
    instruction.size = 1;
    instruction.flow = Flow::invalid;
    instruction.flags_read = instruction.flags_replaced = 0;
    instruction.is_repeated = false;
    instruction.decoded.operand_count = 0;
    return true;
}

void make_return(uint64_t address, Instruction& instruction) {
    Assembler(instruction.bytes.data()).ret();
    instruction.address = address;
    instruction.stub_instructions = 0;
    instruction.has_operands = instruction.is_unknown = false;
    zydis.decode_instruction(&zydis.decoder, &instruction.context, instruction.bytes.data(), 1,
                             &instruction.decoded);
    summarise(instruction);
}

std::span<const ZydisDecodedOperand> list_operands(const Instruction& instruction,
                                                   Operands& buffer) {
    const uint8_t count = instruction.decoded.operand_count;
    if (count == 0) return {};
    zydis.decode_operands(&zydis.decoder, &instruction.context, &instruction.decoded, buffer.data(),
                          count);
    return {buffer.data(), count};
}

void decode_operands(Instruction& instruction) {
    if (instruction.has_operands) return;
    instruction.has_operands = true;
    instruction.registers = instruction.written_registers = 0;
    instruction.access_count = 0;
    instruction.target_register = Reg::none;
    instruction.other_registers = 0;
    Operands operands;
    for (const ZydisDecodedOperand& operand : list_operands(instruction, operands)) {
        if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) add_memory_operand(instruction, operand);
        if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
        const RegisterSet reg = set_of(general_register(operand.reg.value));
        instruction.registers |= reg;
        instruction.other_registers |= other_register(operand.reg.value);
        if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0)
            instruction.written_registers |= reg;
        if (operand.id == 0) instruction.target_register = general_register(operand.reg.value);
    }
}

}  // namespace sonde::translator
