#include "translator/check/code/frames.h"

#include <algorithm>
#include <span>

#include "translator/support/program_memory.h"

namespace sonde::translator {
namespace {

using enum Reg;

// Whether the code has an operand a little below rsp. It is read as bytes, so it can err.
bool seems_to_use_red_zone(const Function& function) {
    constexpr uint64_t longest_search = 4096;
    std::array<uint8_t, longest_search> code;
    // A function with a call has no use for it, and a long one is seldom without.
    if (function.end - function.entry > longest_search) return false;
    const uint64_t size = function.end - function.entry;
    if (!copy_guarded(code.data(), reinterpret_cast<void*>(function.entry), size)) return false;
    for (size_t i = 0; i + 2 < size; ++i) {
        if ((code[i] & 0xc7) == 0x44 && (code[i + 1] & 7) == 4 && code[i + 2] >= 0x80) return true;
    }
    return false;
}

// Unoptimised leaves address their red zone from rbp.
bool has_locals_below_stack(const Draft& draft) {
    int64_t depth = 0;  // Of rsp below rbp, once that is the frame pointer.
    bool has_frame = false;
    for (const Instruction& instruction : draft.all_instructions()) {
        const Mem& operand = instruction.operand;
        if (has_frame && instruction.has_memory_operand() && operand.base == rbp &&
            operand.offset < -depth)
            return true;
        if (has_frame) depth -= stack_change_of(instruction).value_or(0);
        has_frame |= instruction.decoded.mnemonic == ZYDIS_MNEMONIC_MOV &&
                     instruction.written_registers == set_of(rbp) &&
                     (instruction.registers & set_of(rsp)) != 0;
    }
    const Flow last = draft.instructions[draft.count - 1].flow;
    return has_frame && depth == 0 && last != Flow::call && last != Flow::indirect_call;
}

bool is_allocation(const Instruction& instruction) {
    return instruction.flow == Flow::plain && instruction.access_count == 0 &&
           stack_change_of(instruction).value_or(0) < 0;
}

bool needs_red_zone(const Draft& draft) {
    return draft.address() == draft.function.entry && !draft.is_replaced &&
           (has_locals_below_stack(draft) || seems_to_use_red_zone(draft.function));
}

bool starts_with_frame_pointer(const Function& function) {
    constexpr uint32_t landing = 0xfa1e0ff3;      // endbr64
    constexpr uint32_t frame_setup = 0xe5894855;  // push rbp; mov rbp, rsp
    std::array<uint32_t, 2> words{};
    return read_program(function.entry, words) && words[words[0] == landing ? 1 : 0] == frame_setup;
}

// After a return, locals that are still within the red zone can be read through a dangling pointer.
FrameRange dead_locals(const Draft& draft) {
    constexpr int32_t most = red_zone - 8;
    if (draft.function.entry == 0) return {};
    if (starts_with_frame_pointer(draft.function) || seems_to_use_red_zone(draft.function))
        return {-most, most};
    int32_t saved = 0;
    for (uint32_t index = draft.count - 1;
         index-- > 0 && draft.instructions[index].flow == Flow::plain && saved < most;) {
        const int32_t change = stack_change_of(draft.instructions[index]).value_or(most);
        if (draft.instructions[index].access_count == 0 && change > 8) {
            const int32_t size = std::min(change, most - saved);
            return {-saved - size, size};
        }
        saved += change;
    }
    return {};
}

}  // namespace

std::optional<int32_t> stack_change_of(const Instruction& instruction) {
    const ZydisDecodedInstruction& decoded = instruction.decoded;
    if ((instruction.written_registers & set_of(rsp)) == 0) return 0;
    const auto immediate = static_cast<int32_t>(decoded.raw.imm[0].value.s);
    const bool has_immediate =
        decoded.raw.imm[0].size != 0 && decoded.operand_width == 64 && immediate != INT32_MIN;
    switch (decoded.mnemonic) {
        case ZYDIS_MNEMONIC_PUSH:
        case ZYDIS_MNEMONIC_PUSHFQ:
            return -decoded.operand_width / 8;
        case ZYDIS_MNEMONIC_CALL:
            return -8;
        case ZYDIS_MNEMONIC_POP:
            if (instruction.target_register == rsp) return std::nullopt;
            [[fallthrough]];
        case ZYDIS_MNEMONIC_POPFQ:
            return decoded.operand_width / 8;
        case ZYDIS_MNEMONIC_RET:
            return 8 + static_cast<uint16_t>(immediate);
        case ZYDIS_MNEMONIC_ADD:
        case ZYDIS_MNEMONIC_SUB:
            if (!has_immediate) return std::nullopt;
            return decoded.mnemonic == ZYDIS_MNEMONIC_ADD ? immediate : -immediate;
        case ZYDIS_MNEMONIC_LEA:
            if (instruction.operand.base != rsp || instruction.operand.index != none)
                return std::nullopt;
            return static_cast<int32_t>(instruction.operand.offset);
        default:
            return std::nullopt;
    }
}

bool is_red_zone_dead(const Draft& draft, uint32_t index, int32_t growth) {
    bool is_prologue = draft.address() == draft.function.entry;
    for (const Instruction& instruction : std::span(draft.instructions.data(), index)) {
        if (instruction.decoded.mnemonic == ZYDIS_MNEMONIC_PUSH) {
            is_prologue = true;
            continue;
        }
        for (const Access& access : instruction.all_accesses()) {
            const Reg base = access.address.base;
            if (access.writes && access.address.offset < 0 &&
                (base == rsp || base == rbp || base == rax))
                return false;
        }
    }
    return is_prologue || growth < red_zone;
}

bool grows_stack(const Draft& draft, uint32_t index) {
    const Instruction& instruction = draft.instructions[index];
    const ZydisMnemonic mnemonic = instruction.decoded.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_ADD ||
        mnemonic == ZYDIS_MNEMONIC_AND)
        return true;
    if (mnemonic == ZYDIS_MNEMONIC_LEA)
        return instruction.operand.base == rsp || instruction.operand.base == rbp;
    if (mnemonic == ZYDIS_MNEMONIC_LEAVE) return true;
    RegisterSet copies = 0;
    for (const Instruction& earlier : std::span(draft.instructions.data(), index)) {
        const bool is_derived =
            earlier.access_count == 0 && (earlier.registers & (copies | set_of(rsp))) != 0;
        copies =
            is_derived ? copies | earlier.written_registers : copies & ~earlier.written_registers;
    }
    return instruction.access_count == 0 && (instruction.registers & copies & ~set_of(rsp)) != 0;
}

FrameRange range_to_undefine(const Draft& draft, uint32_t index) {
    const Instruction& instruction = draft.instructions[index];
    if (instruction.flow == Flow::function_return) return dead_locals(draft);
    if (!is_allocation(instruction)) return {};
    const int32_t growth = -*stack_change_of(instruction);
    if (needs_red_zone(draft) && is_red_zone_dead(draft, index, growth)) {
        return {-growth - red_zone, growth + red_zone};
    }
    return {is_red_zone_dead(draft, index, growth) ? -growth : -growth - red_zone, growth};
}

FrameRange undefined_at_entry(const Draft& draft) {
    if (!needs_red_zone(draft)) return {};
    int32_t size = red_zone;
    for (const Instruction& instruction : draft.all_instructions()) {
        if (is_allocation(instruction)) return {};  // That marks the red zone too.
        if (instruction.flow != Flow::plain) break;
        if (instruction.decoded.mnemonic == ZYDIS_MNEMONIC_PUSH) size += 8;
    }
    return {-size, size};
}

}  // namespace sonde::translator
