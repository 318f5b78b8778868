#include "capture/stacks/instruction.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <span>

namespace sonde::capture::stacks {
namespace {

using Operands = std::span<const ZydisDecodedOperand>;

// System calls may block or fork, and a transaction goes back to where it began.
bool is_immovable(const ZydisDecodedInstruction& decoded) {
    return decoded.meta.category == ZYDIS_CATEGORY_SYSCALL ||
           decoded.mnemonic == ZYDIS_MNEMONIC_INT || decoded.mnemonic == ZYDIS_MNEMONIC_XBEGIN ||
           decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
}

bool is_relative_to_rip(const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
           (operand.mem.base == ZYDIS_REGISTER_RIP || operand.mem.base == ZYDIS_REGISTER_EIP);
}

bool uses_register(Operands operands, uint8_t number) {
    const ZydisRegister wanted = ZydisRegisterEncode(ZYDIS_REGCLASS_GPR64, number);
    return std::ranges::any_of(operands, [&](const ZydisDecodedOperand& operand) {
        return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
               ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value) ==
                   wanted;
    });
}

// Whether the prefix selects r8 to r15 for a base. All but REX hold that bit inverted.
bool extends_base(const ZydisDecodedInstruction& decoded) {
    switch (decoded.encoding) {
        case ZYDIS_INSTRUCTION_ENCODING_VEX:
            return decoded.raw.vex.B == 0;
        case ZYDIS_INSTRUCTION_ENCODING_EVEX:
            return decoded.raw.evex.B == 0;
        case ZYDIS_INSTRUCTION_ENCODING_XOP:
            return decoded.raw.xop.B == 0;
        default:
            return (decoded.attributes & ZYDIS_ATTRIB_HAS_REX) != 0 && decoded.raw.rex.B != 0;
    }
}

// [rip + disp32] becomes [base + disp32]. No instruction uses all three of the candidates.
void move_operand(MovedInstruction& moved, const ZydisDecodedInstruction& decoded,
                  Operands operands) {
    uint8_t base = extends_base(decoded) ? 15 : 7;
    while (uses_register(operands, base)) --base;
    constexpr uint8_t with_disp32 = 0x80;
    moved.bytes[decoded.raw.modrm.offset] = with_disp32 | decoded.raw.modrm.reg << 3 | base % 8;
    moved.base_register = base;
}

}  // namespace

std::optional<MovedInstruction> move_instruction(const CodeBytes& original) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> all{};
    const ZyanStatus status =
        ZydisDecoderDecodeFull(&decoder, original.data(), original.size(), &decoded, all.data());
    if (ZYAN_FAILED(status) || is_immovable(decoded)) return std::nullopt;

    MovedInstruction moved{original, decoded.length};
    const Operands operands(all.data(), decoded.operand_count);
    if (std::ranges::any_of(operands, is_relative_to_rip)) move_operand(moved, decoded, operands);
    if (const auto& immediate = decoded.raw.imm[0]; immediate.is_relative) {
        moved.branch = static_cast<int32_t>(immediate.value.s);
        std::fill_n(&moved.bytes[immediate.offset], immediate.size / 8, 0);
        moved.bytes[immediate.offset] = 1;
    }
    moved.is_absolute = !moved.branch && decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
    moved.is_call = decoded.mnemonic == ZYDIS_MNEMONIC_CALL;
    moved.ends_in_trap = decoded.meta.category == ZYDIS_CATEGORY_STRINGOP ||
                         decoded.mnemonic == ZYDIS_MNEMONIC_PUSHFQ;
    if (moved.ends_in_trap) moved.bytes[moved.length] = int3;
    return moved;
}

}  // namespace sonde::capture::stacks
