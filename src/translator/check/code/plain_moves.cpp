#include "translator/check/code/plain_moves.h"

#include <algorithm>
#include <bit>

#include "translator/check/shadow/register_shadow.h"

namespace sonde::translator {
namespace {

using Kind = Operand::Kind;

constexpr int64_t vector_words = 8;

Mem in_shadow(size_t offset) { return local(register_shadow_offset + offset); }

bool is_shift(const Step& step) {
    return step.rule.kind == RuleKind::shift_left || step.rule.kind == RuleKind::shift_right;
}
bool is_logic(RuleKind kind) {
    return kind == RuleKind::bit_and || kind == RuleKind::bit_or || kind == RuleKind::shift_left ||
           kind == RuleKind::shift_right;
}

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
            code_.mov(spare_, offset_by(from, 8 * word), width_for(bytes));
            code_.mov(offset_by(to, 8 * word), spare_,
                      target.kind == Kind::memory ? width_for(bytes) : Width::full);
        }
        if (target.kind == Kind::memory) return;
        if (target.kind == Kind::vector) {
            for (int64_t word = 0; word < vector_words; ++word) {
                if (word >= words && !step_.keeps_upper_lanes) {
                    code_.mov(offset_by(to, 8 * word), 0);
                } else if (word != words - 1) {
                    code_.bit_or(spare_, offset_by(to, 8 * word));
                }
            }
        }
        write_dirty_bit(target);
    }

    // Flags that will be read are left defined, so it is done here only if the result is.
    void write_logic(bool are_flags_read) {
        const Operand& word = step_.operands[0];
        const Operand& other = step_.operands[1];
        const Width width = word.bytes == 8 ? Width::full : Width::half;
        const Mem place = place_of(word);
        if (other.kind == Kind::immediate) {
            const auto constant = static_cast<int32_t>(step_.immediate);
            code_.mov(spare_, place, width_for(word.bytes));
            if (!is_shift(step_)) {
                code_.bit_and(spare_, step_.rule.kind == RuleKind::bit_and ? constant : ~constant,
                              width);
            } else {
                const uint8_t count = constant & (word.bytes == 8 ? 63 : 31);
                step_.rule.kind == RuleKind::shift_left ? code_.shl(spare_, count)
                                                        : code_.shr(spare_, count);
            }
        } else if (word.kind == Kind::memory) {
            code_.mov(spare_, Reg{other.number});
            code_.bit_not(spare_);
            code_.bit_and(spare_, place, width);
        } else {
            write_or_of_registers(word, other);
        }
        if (are_flags_read) {
            code_.cmp(spare_, 0);
            point_.fail_if(code_, Condition::not_equal);
        }
        if (!word.writes) return;
        code_.mov(place, spare_, width_for(word.bytes));
        if (word.kind == Kind::memory) return;
        if (word.bytes == 4) code_.mov(offset_by(place, 4), 0, Width::half);
        code_.mov(spare_, place);
        write_dirty_bit(word);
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

    // A bit is defined where either has a defined 1, or both are defined.
    void write_or_of_registers(const Operand& first, const Operand& second) {
        const Reg ones = point_.kept();
        for (const auto& [operand, to] : {std::pair(first, ones), std::pair(second, spare_)}) {
            code_.mov(to, place_of(operand));
            code_.bit_not(to);
            code_.bit_and(to, Reg{operand.number});
        }
        code_.bit_or(ones, spare_);
        code_.bit_not(ones);
        code_.mov(spare_, place_of(first));
        code_.bit_or(spare_, place_of(second));
        code_.bit_and(spare_, ones);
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

bool is_plain_move(const Draft& draft, uint32_t index, Step& step) {
    const Instruction& instruction = draft.instructions[index];
    const RuleKind kind = rule_of(instruction).kind;
    if (checking.tracks_origins || instruction.access_count > 1 ||
        is_unnamed_search(draft, index) ||
        (kind != RuleKind::move && kind != RuleKind::vector_move && !is_logic(kind))) {
        return false;
    }
    step = describe_step(instruction);
    const Operand& first = step.operands[0];
    const Operand& second = step.operands[1];
    if (step.operand_count != 2 || step.shape != Shape::plain || step.mask != 0 ||
        !is_whole_place(first))
        return false;
    if (is_logic(kind)) {
        if (second.kind == Kind::immediate)
            return !is_shift(step) || draft.live[index].at_next == 0;
        return kind == RuleKind::bit_or && second.kind == Kind::general && is_whole_place(second);
    }
    return is_whole_place(second) && first.reads != second.reads && first.writes != second.writes &&
           (target_of(step).kind != Kind::general || target_of(step).bytes >= 4);
}

void write_plain_move(Checkpoint& point, ShadowPointer& pointer, const Step& step,
                      bool are_flags_read) {
    const bool combines = is_logic(step.rule.kind);
    uint64_t registers = combines ? flags_register : 0;
    for (const Access& access : step.all_accesses()) {
        registers |= (set_of(access.address.base) | set_of(access.address.index)) & ~flags_register;
        if (combines && step.operands[1].kind == Kind::general)
            registers |= 1U << step.operands[1].number;
    }
    point.free_flags();
    write_register_test(point, registers);
    MoveWriter writer(point, pointer, step);
    combines ? writer.write_logic(are_flags_read) : writer.write_move();
}

}  // namespace sonde::translator
