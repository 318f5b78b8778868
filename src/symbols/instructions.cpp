#include "symbols/instructions.h"

#include <Zydis/Zydis.h>
#include <dlfcn.h>

#include <array>

namespace sonde::symbols {
namespace {

ZydisDecoder make_decoder() {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return decoder;
}

ZydisFormatter make_formatter() {
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    for (const auto padding :
         {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
          ZYDIS_FORMATTER_PROP_IMM_PADDING}) {
        ZydisFormatterSetProperty(&formatter, padding, ZYDIS_PADDING_DISABLED);
    }
    return formatter;
}

bool reaches_out(const ZydisDecodedInstruction& instruction) {
    const ZydisInstructionCategory category = instruction.meta.category;
    if (category == ZYDIS_CATEGORY_STRINGOP || category == ZYDIS_CATEGORY_SYSCALL) return true;
    const auto& raw = instruction.raw;
    constexpr uint8_t register_mode = 3;
    constexpr uint8_t rsp = 4;
    return (instruction.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 &&
           raw.modrm.mod != register_mode && instruction.mnemonic != ZYDIS_MNEMONIC_LEA &&
           instruction.mnemonic != ZYDIS_MNEMONIC_NOP &&
           (raw.modrm.rm != rsp || raw.sib.base != rsp || raw.rex.B != 0);
}

void describe(const ZydisDecodedInstruction& instruction, Decoded& decoded) {
    const ZydisInstructionCategory category = instruction.meta.category;
    decoded.size = instruction.length;
    decoded.is_jump = category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR ||
                      category == ZYDIS_CATEGORY_RET;
    decoded.falls_through = !decoded.is_jump || category == ZYDIS_CATEGORY_COND_BR;
    if (!decoded.is_jump && category != ZYDIS_CATEGORY_CALL) {
        decoded.reaches_out = reaches_out(instruction);
        return;
    }
    const auto& raw = instruction.raw;
    constexpr uint8_t from_next_instruction = 5;
    if (raw.imm[0].is_relative) {
        decoded.target = decoded.end() + raw.imm[0].value.s;
    } else if ((instruction.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && raw.modrm.mod == 0 &&
               raw.modrm.rm == from_next_instruction) {
        decoded.target = decoded.end() + raw.disp.value;
        decoded.is_through_slot = true;
    }
}

}  // namespace

std::vector<Decoded> decode(Region code) {
    const ZydisDecoder decoder = make_decoder();
    std::vector<Decoded> result;
    for (; code.size != 0; code = slice(code, result.back().size)) {
        Decoded& decoded = result.emplace_back(Decoded{code.address});
        ZydisDecodedInstruction instruction;
        if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data, code.size,
                                                       &instruction))) {
            describe(instruction, decoded);
        }
    }
    return result;
}

DecodedJump decode_jump(Region code) {
    static const ZydisDecoder decoder = [] {
        ZydisDecoder minimal = make_decoder();
        ZydisDecoderEnableMode(&minimal, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
        return minimal;
    }();
    ZydisDecodedInstruction instruction;
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data, code.size, &instruction))) {
        return {};
    }
    const auto& operand = instruction.raw.imm[0];
    const auto distance = static_cast<int32_t>(operand.value.s);
    if (instruction.meta.category == ZYDIS_CATEGORY_COND_BR) {
        return {profile::Jump::conditional, distance};
    }
    if (instruction.mnemonic != ZYDIS_MNEMONIC_JMP) return {};
    return operand.size != 0 ? DecodedJump{profile::Jump::direct, distance}
                             : DecodedJump{profile::Jump::indirect};
}

std::string_view name_mnemonic(uint32_t mnemonic) {
    return mnemonic <= ZYDIS_MNEMONIC_MAX_VALUE
               ? ZydisMnemonicGetString(static_cast<ZydisMnemonic>(mnemonic))
               : "";
}

std::string decoder_path() {
    Dl_info library{};
    const bool is_found = dladdr(dlsym(RTLD_NEXT, "ZydisDecoderInit"), &library) != 0;
    return is_found ? library.dli_fname : "";
}

std::string format_instruction(Region code) {
    static const ZydisDecoder decoder = make_decoder();
    static const ZydisFormatter formatter = make_formatter();
    ZydisDecodedInstruction instruction;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
    std::array<char, 256> text{};
    const bool is_valid =
        ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.size, &instruction,
                                            operands.data())) &&
        ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &instruction, operands.data(),
                                                     instruction.operand_count_visible, text.data(),
                                                     text.size(), code.address, nullptr));
    return is_valid ? text.data() : "(bad)";
}

}  // namespace sonde::symbols
