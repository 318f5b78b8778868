#include "translator/check/rules/propagation.h"

#include <algorithm>

#include "translator/check/errors.h"
#include "translator/check/rules/integer_rules.h"
#include "translator/check/rules/trial.h"
#include "translator/check/rules/vector_rules.h"
#include "translator/check/rules/x87_rules.h"
#include "translator/check/shadow/bulk_bytes.h"
#include "translator/check/shadow/shadow.h"
#include "translator/core/session.h"

namespace sonde::translator {
namespace {

using enum Reg;
using Kind = Operand::Kind;

void write_all(Execution& run, bool is_undefined) {
    VectorBytes result{};
    if (is_undefined) result.fill(0xff);
    for (const Operand& operand : run.step.all_operands()) {
        if (operand.writes) run.write_bytes(operand, result, operand.bytes);
    }
    run.write_flags(is_undefined ? all_flags : 0);
}

void apply_to_whole(Execution& run, bool is_counted) {
    bool is_undefined =
        (run.read_flag(run.step.flags_read).undefined | run.read_selection().undefined) != 0;
    for (const Operand& operand : run.step.all_operands()) {
        if (operand.reads) is_undefined |= run.has_undefined(operand, operand.bytes);
    }
    write_all(run, is_undefined);
    auto& counts = image_checks().imprecise;
    if (is_undefined && is_counted && static_cast<size_t>(run.step.mnemonic) < counts.size())
        ++counts[run.step.mnemonic];
}

void decide(Execution& run, Question question) {
    if (!run.is_undefined(question)) return;
    run.report_condition();
    run.shadow.set_flags(0, 0);
}

void decide_by_count(Execution& run) {
    const ZydisMnemonic mnemonic = run.step.mnemonic;
    const Operand& counter =
        *std::ranges::find(run.step.all_operands(), Kind::general, &Operand::kind);
    const bool only_tests = mnemonic == ZYDIS_MNEMONIC_JRCXZ || mnemonic == ZYDIS_MNEMONIC_JECXZ;
    if (!only_tests || run.read(counter).may_or_may_not_be_zero()) {
        run.require_defined(rcx, low_bits(8 * counter.bytes), wire::Fault::undefined_condition);
    }
    if (run.step.flags_read != 0) decide(run, Question::equal);
}

void check_target(Execution& run) {
    for (const Operand& operand : run.step.all_operands()) {
        if (operand.reads && run.undefined_word(operand) != 0) {
            report(run.thread, {.fault = wire::Fault::undefined_value,
                                .size = 8,
                                .origin = origin_of(run.origin)});
        }
    }
    run.define_stores();
}

void repeat_store(Execution& run, const Reach& target) {
    const Operand& source = run.operand(1);
    const uint64_t undefined = run.undefined_word(source);
    if (undefined == 0) return reset_values(target.address, target.size);
    const uint64_t size = first_unmapped(target.address, target.size) - target.address;
    for (uint64_t done = 0; has_values(target.address, size) && done < size; ++done) {
        *values_at(target.address + done) = undefined >> (8 * (done % source.bytes));
    }
    set_tags(target.address, size, run.origin);
}

void repeat_copy(Execution& run, const Reach& target, const Reach& source) {
    if (source.is_invalid) return reset_values(target.address, target.size);
    const bool is_down = goes_down(run.thread);
    const uint64_t lead =
        is_down ? source.address - target.address : target.address - source.address;
    // A copy that runs into its own output repeats a pattern.
    const uint64_t stride = lead != 0 && lead < target.size ? lead : target.size;
    for (uint64_t done = 0; done < target.size; done += stride) {
        const uint64_t size = std::min(stride, target.size - done);
        const uint64_t offset = is_down ? target.size - done - size : done;
        copy_values(target.address + offset, source.address + offset, size);
    }
}

void repeat(Execution& run) {
    const Step& step = run.step;
    const Reach& first = run.reach(0);
    if (first.size == 0) return;
    if (step.accesses[0].writes) {
        return step.access_count == 2 ? repeat_copy(run, first, run.reach(1))
                                      : repeat_store(run, first);
    }
    if (step.rule.kind == RuleKind::move) return run.write(run.operand(0), 0);
    bool is_undefined = step.access_count == 1 && run.undefined_word(run.operand(0)) != 0;
    for (size_t i = 0; i < step.access_count && !is_undefined; ++i) {
        const Reach& read = run.reach(i);
        const uint64_t address = first_undefined(run.thread, read.address, read.size);
        is_undefined = address < read.address + read.size;
        run.origin = tag_at(address);
    }
    if (is_undefined) run.report_condition();
    run.write_flags(0);
}

// Which memory is touched must not depend on an undefined bit.
void require_defined_mask(Execution& run) {
    const Step& step = run.step;
    if (step.mask == 0 || step.shape == Shape::plain || step.shape == Shape::gathered) return;
    const unsigned count = step.shape == Shape::masked_as_one
                               ? step.vector_bytes / run.operand(0).element_bytes
                               : step.element_count;
    if ((run.read_selection().undefined & low_bits(count)) == 0) return;
    run.report_condition();
    run.shadow.set_mask(step.mask, 0, 0);
}

void apply_rule(Execution& run) {
    const Step& step = run.step;
    const RuleKind kind = step.rule.kind;
    require_defined_mask(run);
    if (kind >= RuleKind::x87) return apply_x87_rule(run);
    if (kind >= RuleKind::vector_move) return apply_vector_rule(run);
    if (kind >= RuleKind::bitwise)
        return step.trial != nullptr ? apply_bitwise_rule(run) : apply_to_whole(run, true);
    if (kind >= RuleKind::move) return apply_integer_rule(run);
    switch (kind) {
        case RuleKind::defining:
            return write_all(run, false);
        case RuleKind::branch:
            return decide(run, Question{static_cast<uint8_t>(step.condition / 2)});
        case RuleKind::counted_branch:
            return decide_by_count(run);
        case RuleKind::transfer:
            return check_target(run);
        default:
            return apply_to_whole(run, kind == RuleKind::conservative);
    }
}

}  // namespace

void propagate(Thread& thread, const Step& step) {
    Execution run(thread, step);
    if (step.shape == Shape::repeated) return repeat(run);
    if (step.shape == Shape::saved_state) {
        const SavedArea area = saved_area(thread, step);
        if (first_unmapped(area.address, area.bytes) != area.address + area.bytes) return;
        return step.accesses[0].writes ? save_shadows(thread, area) : restore_shadows(thread, area);
    }
    if ((run.shadow.dirty & step.registers) != 0 || step.shape == Shape::gathered ||
        run.loads_undefined()) {
        return apply_rule(run);
    }
    run.define_stores();
}

}  // namespace sonde::translator
