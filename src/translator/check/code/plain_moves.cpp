#include "translator/check/code/plain_moves.h"

#include <algorithm>
#include <bit>

#include "translator/check/shadow/register_shadow.h"

namespace sonde::translator {
namespace {

using Kind = Operand::Kind;

constexpr int64_t vector_words = 8;

Mem in_shadow(size_t offset) { return local(register_shadow_offset + offset); }
Width width_of(unsigned bytes) { return Width{static_cast<uint8_t>(std::countr_zero(bytes))}; }

Mem word_of(Mem memory, int64_t word) {
    memory.offset += 8 * word;
    return memory;
}

bool is_masking(const Step& step) { return step.rule.kind == RuleKind::bit_and; }

const Operand& source_of(const Step& step) {
    const auto operands = step.all_operands();
    return *std::ranges::find_if(operands, &Operand::reads);
}

const Operand& target_of(const Step& step) {
    const auto operands = step.all_operands();
    return *std::ranges::find_if(operands, &Operand::writes);
}

bool is_whole_place(const Operand& operand) {
    return operand.kind == Kind::memory || operand.kind == Kind::vector ||
           (operand.kind == Kind::general && operand.number != number_of(Reg::rsp));
}

class MoveWriter {
public:
    MoveWriter(Checkpoint& point, ShadowPointer& pointer, const Step& step)
        : point_(point),
          pointer_(pointer),
          step_(step),
          code_(point.code()),
          spare_(point.spare()) {}

    void write_move() {
        const Operand& source = source_of(step_);
        const Operand& target = target_of(step_);
        const Mem from = place_of(source);
        const Mem to = place_of(target);
        const int64_t words = (source.bytes + 7) / 8;
        const unsigned bytes = std::min<unsigned>(source.bytes, 8);
        for (int64_t word = 0; word < words; ++word) {
            code_.mov(spare_, word_of(from, word), width_of(bytes));
            code_.mov(word_of(to, word), spare_,
                      target.kind == Kind::memory ? width_of(bytes) : Width::full);
        }
        if (target.kind == Kind::memory) return;
        if (target.kind == Kind::vector) {
            for (int64_t word = 0; word < vector_words; ++word) {
                if (word >= words && !step_.keeps_upper_lanes) {
                    code_.mov(word_of(to, word), 0);
                } else if (word != words - 1) {
                    code_.bit_or(spare_, word_of(to, word));
                }
            }
        }
        write_dirty_bit(target);
    }

    // It is done here only if the bits that it keeps are defined.
    void write_masking() {
        const Operand& word = step_.operands[0];
        const Width width = word.bytes == 2 ? Width::half : width_of(word.bytes);
        const auto kept =
            static_cast<int32_t>(word.bytes == 2 ? step_.immediate & 0xffff : step_.immediate);
        code_.test(place_of(word), kept, width);
        point_.fail_if(code_, Condition::not_equal);
        if (!word.writes) return;
        code_.mov(place_of(word), 0);
        code_.bit_and(in_shadow(offsetof(RegisterShadow, dirty)), ~(1 << word.number), Width::half);
    }

private:
    Mem place_of(const Operand& operand) {
        if (operand.kind == Kind::memory)
            return pointer_.locate(point_, step_.accesses[operand.number].address);
        return operand.kind == Kind::general ? in_shadow(offsetof(RegisterShadow, general) +
                                                         sizeof(uint64_t) * operand.number)
                                             : in_shadow(offsetof(RegisterShadow, vectors) +
                                                         sizeof(VectorBytes) * operand.number);
    }

    // The spare register is 0 if the target is defined.
    void write_dirty_bit(const Operand& target) {
        const unsigned bit = target.number + (target.kind == Kind::vector ? first_vector_bit : 0);
        const Mem dirty = in_shadow(offsetof(RegisterShadow, dirty) + bit / 32 * sizeof(uint32_t));
        const auto mask = static_cast<int32_t>(1U << bit % 32);
        code_.bit_or(dirty, mask, Width::half);
        code_.cmp(spare_, 0);
        const Code is_undefined = code_.jump_near_if(Condition::not_equal);
        code_.bit_and(dirty, ~mask, Width::half);
        code_.bind_near(is_undefined);
    }

    Checkpoint& point_;
    ShadowPointer& pointer_;
    const Step& step_;
    Assembler& code_;
    Reg spare_;
};

}  // namespace

bool is_plain_move(const Instruction& instruction, Step& step) {
    const RuleKind kind = rule_of(instruction).kind;
    if (checking.tracks_origins || instruction.access_count > 1 ||
        (kind != RuleKind::move && kind != RuleKind::vector_move && kind != RuleKind::bit_and)) {
        return false;
    }
    step = describe_step(instruction);
    if (step.operand_count != 2 || step.shape != Shape::plain || step.mask != 0) return false;
    const Operand& first = step.operands[0];
    const Operand& second = step.operands[1];
    if (is_masking(step)) {
        return is_whole_place(first) && second.kind == Kind::immediate &&
               (!first.writes || (first.kind == Kind::general && first.bytes >= 4));
    }
    if (!is_whole_place(first) || !is_whole_place(second) || first.reads == second.reads ||
        first.writes == second.writes) {
        return false;
    }
    return target_of(step).kind != Kind::general || target_of(step).bytes >= 4;
}

void write_plain_move(Checkpoint& point, ShadowPointer& pointer, const Step& step) {
    uint64_t registers = is_masking(step) ? flags_register : 0;
    for (const Access& access : std::span(step.accesses.data(), step.access_count)) {
        registers |= (set_of(access.address.base) | set_of(access.address.index)) & ~flags_register;
    }
    point.free_flags();
    write_register_test(point, registers);
    MoveWriter writer(point, pointer, step);
    is_masking(step) ? writer.write_masking() : writer.write_move();
}

}  // namespace sonde::translator
