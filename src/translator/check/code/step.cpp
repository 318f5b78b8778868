#include "translator/check/code/step.h"

#include <algorithm>
#include <optional>

#include "translator/check/hooks.h"
#include "translator/check/rules/trial.h"
#include "translator/check/shadow/register_shadow.h"
#include "translator/x86/decoder.h"

namespace sonde::translator {
namespace {

using enum Reg;
using Kind = Operand::Kind;

bool is_among(ZydisMnemonic mnemonic, std::initializer_list<ZydisMnemonic> list) {
    return std::ranges::find(list, mnemonic) != list.end();
}

bool is_gather(const ZydisDecodedInstruction& decoded) {
    const ZydisInstructionCategory category = decoded.meta.category;
    return category == ZYDIS_CATEGORY_AVX2GATHER || category == ZYDIS_CATEGORY_GATHER ||
           category == ZYDIS_CATEGORY_SCATTER;
}

bool is_bit_string(const Instruction& instruction) {
    return is_among(instruction.decoded.mnemonic, {ZYDIS_MNEMONIC_BT, ZYDIS_MNEMONIC_BTS,
                                                   ZYDIS_MNEMONIC_BTR, ZYDIS_MNEMONIC_BTC}) &&
           instruction.has_memory_operand() && instruction.decoded.raw.imm[0].size == 0;
}

bool is_saving_state(const ZydisDecodedInstruction& decoded) {
    return ((decoded.meta.category == ZYDIS_CATEGORY_XSAVE ||
             decoded.meta.category == ZYDIS_CATEGORY_XSAVEOPT) &&
            !is_among(decoded.mnemonic, {ZYDIS_MNEMONIC_XGETBV, ZYDIS_MNEMONIC_XSETBV})) ||
           is_among(decoded.mnemonic, {ZYDIS_MNEMONIC_FXSAVE, ZYDIS_MNEMONIC_FXSAVE64,
                                       ZYDIS_MNEMONIC_FXRSTOR, ZYDIS_MNEMONIC_FXRSTOR64});
}

uint8_t sign_masked_element(ZydisMnemonic mnemonic) {
    if (is_among(mnemonic, {ZYDIS_MNEMONIC_MASKMOVDQU, ZYDIS_MNEMONIC_VMASKMOVDQU})) return 1;
    if (is_among(mnemonic, {ZYDIS_MNEMONIC_VMASKMOVPS, ZYDIS_MNEMONIC_VPMASKMOVD})) return 4;
    return is_among(mnemonic, {ZYDIS_MNEMONIC_VMASKMOVPD, ZYDIS_MNEMONIC_VPMASKMOVQ}) ? 8 : 0;
}

uint8_t mask_of(const ZydisDecodedInstruction& decoded) {
    return decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ? decoded.raw.evex.aaa : 0;
}

// VEX.W and the prefix choose among words, quadwords, bytes and doublewords.
uint8_t mask_bytes_of(const ZydisDecodedInstruction& decoded) {
    if (decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_VEX) return 0;
    return (decoded.raw.vex.pp == 0 ? 2 : 1) * (decoded.raw.vex.W != 0 ? 4 : 1);
}

// Where Zydis calls a flag fixed or meaningless, and it is not always.
Flags flags_that_vary(const ZydisDecodedInstruction& decoded) {
    const bool is_shift = decoded.meta.category == ZYDIS_CATEGORY_SHIFT ||
                          decoded.meta.category == ZYDIS_CATEGORY_ROTATE;
    return is_shift                                  ? overflow_flag | carry_flag
           : decoded.mnemonic == ZYDIS_MNEMONIC_BLSI ? carry_flag
                                                     : 0;
}

// The manual marks these classes NF: a mask does not keep them from reading all of the operand.
bool reads_despite_mask(const ZydisDecodedInstruction& decoded) {
    switch (decoded.meta.exception_class) {
        case ZYDIS_EXCEPTION_CLASS_E1NF:
        case ZYDIS_EXCEPTION_CLASS_E2NF:
        case ZYDIS_EXCEPTION_CLASS_E3NF:
        case ZYDIS_EXCEPTION_CLASS_E4NF:
        case ZYDIS_EXCEPTION_CLASS_E5NF:
        case ZYDIS_EXCEPTION_CLASS_E6NF:
        case ZYDIS_EXCEPTION_CLASS_E9NF:
        case ZYDIS_EXCEPTION_CLASS_E10NF:
        case ZYDIS_EXCEPTION_CLASS_E11NF:
            return true;
        default:
            return false;
    }
}

Shape shape_of(const Instruction& instruction) {
    const ZydisDecodedInstruction& decoded = instruction.decoded;
    if (instruction.access_count == 0) return Shape::plain;
    if (instruction.is_repeated) return Shape::repeated;
    if (is_gather(decoded)) return Shape::gathered;
    if (is_bit_string(instruction)) return Shape::bit_string;
    if (is_saving_state(decoded)) return Shape::saved_state;
    if (decoded.mnemonic == ZYDIS_MNEMONIC_XLAT) return Shape::table_lookup;
    if (sign_masked_element(decoded.mnemonic) != 0) return Shape::sign_masked;
    if (mask_of(decoded) == 0) return Shape::plain;
    if (rule_of(instruction).kind == RuleKind::compress) return Shape::compressed;
    if (reads_despite_mask(decoded) && !instruction.accesses[0].writes) return Shape::plain;
    return decoded.avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID ? Shape::masked_as_one
                                                                      : Shape::masked;
}

std::optional<Operand> register_operand(ZydisRegister reg) {
    const auto numbered = [&](Kind kind, ZydisRegister first, unsigned count) {
        return Operand{kind, static_cast<uint8_t>((reg - first) % count)};
    };
    if (reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH)
        return numbered(Kind::high_byte, ZYDIS_REGISTER_AH, 4);
    if (const Reg general = general_register(reg); general != none) {
        return Operand{Kind::general, static_cast<uint8_t>(general)};
    }
    if (reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31)
        return numbered(Kind::vector, ZYDIS_REGISTER_XMM0, 32);
    if (reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7)
        return numbered(Kind::mask, ZYDIS_REGISTER_K0, 8);
    if (reg >= ZYDIS_REGISTER_ST0 && reg <= ZYDIS_REGISTER_ST7)
        return numbered(Kind::x87, ZYDIS_REGISTER_ST0, 8);
    if (reg >= ZYDIS_REGISTER_MM0 && reg <= ZYDIS_REGISTER_MM7)
        return numbered(Kind::mmx, ZYDIS_REGISTER_MM0, 8);
    return std::nullopt;
}

void describe_memory(Step& step, const ZydisDecodedOperand& found,
                     const ZydisDecodedInstruction& decoded) {
    step.element_bytes = std::max(found.element_size / 8, 1);
    step.element_count = std::clamp<int>(found.element_count, 1, 64);
    if (found.mem.type != ZYDIS_MEMOP_TYPE_VSIB) return;
    step.index = register_operand(found.mem.index)->number;
    step.index_bytes = (decoded.opcode & 1) != 0 ? 8 : 4;
    step.element_count =
        decoded.avx.vector_length / 8 / std::max(step.index_bytes, step.element_bytes);
}

void add_operands(Step& step, const Instruction& instruction) {
    Operands buffer;
    uint8_t accesses = 0;
    for (const ZydisDecodedOperand& found : list_operands(instruction, buffer)) {
        std::optional<Operand> operand;
        if (found.type == ZYDIS_OPERAND_TYPE_REGISTER) {
            const bool is_stack = found.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                                  general_register(found.reg.value) == rsp;
            if (!is_stack && found.encoding != ZYDIS_OPERAND_ENCODING_MASK)
                operand = register_operand(found.reg.value);
        } else if (found.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            step.immediate = found.imm.value.s;
            operand = {Kind::immediate};
        } else if (found.type == ZYDIS_OPERAND_TYPE_MEMORY && accesses < step.access_count) {
            describe_memory(step, found, instruction.decoded);
            operand = {Kind::memory, accesses++};
        }
        if (!operand || step.operand_count == step.operands.size()) continue;
        operand->bytes = std::clamp(found.size / 8, 1, 64);
        operand->element_bytes = std::clamp<int>(found.element_size / 8, 1, operand->bytes);
        operand->reads = (found.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
        operand->writes = (found.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
        step.operands[step.operand_count++] = *operand;
    }
}

void choose_selector(Step& step) {
    step.selector = Step::no_selector;
    if (step.shape == Shape::bit_string || step.shape == Shape::sign_masked)
        step.selector = step.operands[1].number;
    if (step.shape == Shape::gathered && step.mask == 0) step.selector = step.operands[2].number;
    if (step.shape != Shape::sign_masked) return;
    step.element_bytes = sign_masked_element(step.mnemonic);
    step.element_count = step.accesses[0].size / step.element_bytes;
}

bool is_comparing_bytes(const Instruction& instruction) {
    return is_among(instruction.decoded.mnemonic,
                    {ZYDIS_MNEMONIC_PCMPEQB, ZYDIS_MNEMONIC_VPCMPEQB, ZYDIS_MNEMONIC_PCMPEQD,
                     ZYDIS_MNEMONIC_VPCMPEQD, ZYDIS_MNEMONIC_PMINUB, ZYDIS_MNEMONIC_VPMINUB,
                     ZYDIS_MNEMONIC_VPCMPB, ZYDIS_MNEMONIC_VPTESTNMB, ZYDIS_MNEMONIC_PCMPISTRI,
                     ZYDIS_MNEMONIC_VPCMPISTRI, ZYDIS_MNEMONIC_VPTESTMB, ZYDIS_MNEMONIC_VPCMPD,
                     ZYDIS_MNEMONIC_VPTESTMD, ZYDIS_MNEMONIC_VPTESTNMD});
}

}  // namespace

Step describe_step(const Instruction& instruction) {
    const ZydisDecodedInstruction& decoded = instruction.decoded;
    const ZydisAccessedFlags& flags = *decoded.cpu_flags;
    const auto fixed =
        static_cast<Flags>((flags.set_0 | flags.set_1 | flags.undefined) & all_flags);
    Step step{.address = instruction.address,
              .registers = registers_of(instruction),
              .mnemonic = decoded.mnemonic,
              .rule = rule_of(instruction),
              .shape = shape_of(instruction),
              .flags_read = static_cast<Flags>(flags.tested & all_flags),
              .flags_written = static_cast<Flags>((flags.modified & all_flags) | fixed),
              .flags_fixed = static_cast<Flags>(fixed & ~flags_that_vary(decoded)),
              .condition = static_cast<uint8_t>(decoded.opcode & 15),
              .mask = mask_of(decoded),
              .vector_bytes = static_cast<uint8_t>(decoded.avx.vector_length / 8),
              .mask_bytes = mask_bytes_of(decoded),
              .zeroes_unselected = mask_of(decoded) != 0 && decoded.raw.evex.z != 0,
              .broadcasts = decoded.avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID &&
                            decoded.avx.broadcast.is_static == 0,
              .keeps_upper_lanes = decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY,
              .repeats_while_equal = !instruction.has(ZYDIS_ATTRIB_HAS_REPNE),
              .access_count = instruction.is_unknown ? uint8_t{0} : instruction.access_count,
              .accesses = instruction.accesses,
              .computed = instruction.operand};
    add_operands(step, instruction);
    choose_selector(step);
    // POP finds its target with the stack pointer that it leaves.
    if (step.mnemonic == ZYDIS_MNEMONIC_POP && step.access_count == 2 &&
        step.accesses[0].address.base == rsp) {
        step.accesses[0].address.offset += step.accesses[0].size;
    }
    return step;
}

bool is_unnamed_search(const Draft& draft, uint32_t index) {
    const Instruction& instruction = draft.instructions[index];
    return instruction.access_count != 0 && instruction.other_registers != 0 &&
           std::any_of(&draft.instructions[0], &draft.instructions[draft.count],
                       is_comparing_bytes) &&
           may_scan_past_blocks(instruction.address);
}

const Step& add_step(const Draft& draft, uint32_t index) {
    const Instruction& instruction = draft.instructions[index];
    Step step = describe_step(instruction);
    step.may_scan_past = is_unnamed_search(draft, index);
    if (tracks_definedness()) step.trial = write_trial(cache.cold, instruction, step);
    cache.cold.align(alignof(Step));
    auto* kept = reinterpret_cast<Step*>(cache.cold.here());
    cache.cold.skip(sizeof step);
    return *kept = step;
}

bool always_needs_step(const Instruction& instruction) {
    const ZydisDecodedInstruction& decoded = instruction.decoded;
    if (instruction.flow == Flow::invalid || instruction.is_unknown) return false;
    if (decoded.mnemonic == ZYDIS_MNEMONIC_WRFSBASE) return true;
    if (instruction.access_count == 0) return false;
    const Shape shape = shape_of(instruction);
    const bool is_partial = shape == Shape::masked || shape == Shape::masked_as_one ||
                            shape == Shape::compressed || shape == Shape::sign_masked;
    if (shape != Shape::plain && !is_partial) return true;
    return std::ranges::any_of(instruction.all_accesses(), [&](const Access& access) {
        const Mem& address = access.address;
        const bool is_on_stack = address.base == rsp && address.index == none;
        return access.size > 64 || address.segment == Segment::gs ||
               (is_on_stack && address.offset < -static_cast<int64_t>(red_zone_bytes)) ||
               (access.writes && tracks_definedness() && is_partial) ||
               (access.writes && address.base == rsp && decoded.mnemonic == ZYDIS_MNEMONIC_POP);
    });
}

}  // namespace sonde::translator
