#include "translator/check/rules/x87_rules.h"

namespace sonde::translator {
namespace {

using Kind = Operand::Kind;

constexpr uint64_t condition_codes = 0x4700;  // Of the status word.

// By their places on the stack, before the instruction.
class X87Stack {
public:
    explicit X87Stack(RegisterShadow& shadow) : shadow_(shadow), top_(read_x87_top()) {}

    bool is_undefined(unsigned place) const { return (shadow_.x87 & bit(place)) != 0; }
    void set(unsigned place, bool is_undefined) {
        shadow_.x87 = (shadow_.x87 & ~bit(place)) | (is_undefined ? bit(place) : 0);
    }

private:
    unsigned bit(unsigned place) const { return 1U << (top_ + place) % 8; }

    RegisterShadow& shadow_;
    unsigned top_;
};

bool reads_undefined(Execution& run, const X87Stack& stack) {
    bool is_undefined = run.read_flag(run.step.flags_read).undefined != 0;
    for (const Operand& operand : run.step.all_operands()) {
        // A conditional move may keep its target.
        if (!operand.reads && run.step.flags_read == 0) continue;
        if (operand.kind != Kind::x87) {
            is_undefined |= run.has_undefined(operand, operand.bytes);
        } else if (stack.is_undefined(operand.number)) {
            is_undefined = true;
            run.origin = run.shadow.origins[x87_bit];
        }
    }
    return is_undefined;
}

void compute(Execution& run, X87Stack& stack) {
    const Rule& rule = run.step.rule;
    const bool is_undefined = reads_undefined(run, stack);
    VectorBytes result{};
    if (is_undefined) result.fill(0xff);
    if (rule.has(pushes)) stack.set(7, is_undefined);
    for (const Operand& operand : run.step.all_operands()) {
        if (!operand.writes || rule.has(pushes)) continue;
        operand.kind == Kind::x87 ? stack.set(operand.number, is_undefined)
                                  : run.replace_bytes(operand, result);
    }
    if (rule.has(pops) || rule.has(pops_twice)) stack.set(0, false);
    if (rule.has(pops_twice)) stack.set(1, false);
    if (rule.has(sets_status)) run.shadow.x87_status = is_undefined;
    run.write_flags(is_undefined ? all_flags : 0);
}

}  // namespace

void apply_x87_rule(Execution& run) {
    X87Stack stack(run.shadow);
    if (run.step.rule.kind == RuleKind::x87_reset) {
        define_registers(run.thread, x87_registers);
        return run.define_stores();
    }
    if (run.step.mnemonic == ZYDIS_MNEMONIC_FNSTSW) {
        run.origin = run.shadow.origins[x87_bit];
        return run.write(run.operand(0), run.shadow.x87_status ? condition_codes : 0);
    }
    if (run.step.rule.kind == RuleKind::x87_exchange) {
        const unsigned other = run.operand(0).number + run.operand(1).number;
        const bool was_undefined = stack.is_undefined(0);
        stack.set(0, stack.is_undefined(other));
        stack.set(other, was_undefined);
    } else {
        compute(run, stack);
    }
    run.shadow.note_x87(run.origin);
}

}  // namespace sonde::translator
