#include "translator/check/rules/trial.h"

#include <algorithm>
#include <bit>

#include "translator/check/rules/execution.h"
#include "translator/check/shadow/bulk_bytes.h"
#include "translator/core/operands.h"

namespace sonde::translator {
namespace {

using enum Reg;
using Kind = Operand::Kind;

// What a copy reads and writes in the place of the program's general registers, flags and memory.
struct Bench {
    alignas(64) VectorBytes memory;
    std::array<uint64_t, 16> registers;
    uint64_t flags;  // As Assembler::flags_to_ax gives them.
};

constexpr uint64_t bench_offset = round_up(register_shadow_offset + sizeof(RegisterShadow), 64);
static_assert(bench_offset + sizeof(Bench) <= heap_cache_offset);

Mem on_bench(Reg reg) {
    return local(bench_offset + offsetof(Bench, registers) + 8 * number_of(reg));
}

using Words = std::array<uint64_t, 8>;

Words words_of(const VectorBytes& bytes) { return std::bit_cast<Words>(bytes); }

// A register, or the memory, that one or more operands name.
struct Input {
    Operand operand;
    Words value;
    Words undefined;
    Words first_result;
    Words changes;
    int choice;  // Its bit in the number of a trial, or -1 if it is all defined.
};

class Trials {
public:
    explicit Trials(Execution& run)
        : run_(run), bench_(*reinterpret_cast<Bench*>(run.thread.memory(bench_offset))) {
        for (const Operand& operand : run.step.all_operands()) add(operand);
        if (run.step.mask != 0) add({Kind::mask, run.step.mask, 8, 8, true});
        if (run.read_flag(run.step.flags_read).undefined != 0) flags_choice_ = choices_++;
    }

    void try_all() {
        for (unsigned trial = 0; trial < 1U << choices_; ++trial) {
            for (const Input& input : inputs()) put(input, is_chosen(trial, input.choice) ? 1 : 0);
            const Flags undefined = flags_choice_ >= 0 ? run_.shadow.flags : 0;
            const uint64_t flags = (run_.thread.flags & ~uint64_t{undefined}) |
                                   (is_chosen(trial, flags_choice_) ? undefined : 0);
            bench_.flags = short_form_of(flags);
            reinterpret_cast<void (*)()>(run_.step.trial)();
            for (Input& input : inputs()) {
                if (input.operand.writes) note_result(input, trial == 0);
            }
            if (trial == 0) first_flags_ = bench_.flags;
            flag_changes_ |= bench_.flags ^ first_flags_;
        }
        for (const Input& input : inputs()) put(input, -1);
    }

    // All instructions with this rule write one operand at most.
    Input* result() {
        const auto found =
            std::ranges::find_if(inputs(), [](const Input& input) { return input.operand.writes; });
        return found == inputs().end() ? nullptr : &*found;
    }

    Flags changed_flags() const { return flags_from_short_form(flag_changes_); }

private:
    static bool is_chosen(unsigned trial, int choice) {
        return choice >= 0 && (trial >> choice & 1) != 0;
    }
    std::span<Input> inputs() { return {inputs_.data(), count_}; }

    void add(Operand operand) {
        if (operand.kind == Kind::immediate) return;
        if (operand.kind == Kind::high_byte) operand.kind = Kind::general;
        const Words undefined = words_of(run_.undefined_bytes(operand));
        for (Input& input : inputs()) {
            if (!input.operand.is_same_place(operand)) continue;
            input.operand.writes |= operand.writes;
            return;
        }
        const bool has_undefined =
            std::ranges::any_of(undefined, [](uint64_t word) { return word != 0; });
        inputs_[count_++] = {operand, words_of(run_.value_bytes(operand)), undefined, {},
                             {},      has_undefined ? choices_++ : -1};
    }

    // With its undefined bits as 0, as 1, or for -1, as they really are.
    void put(const Input& input, int fill) {
        const Operand& operand = input.operand;
        const bool is_in_cpu = operand.kind != Kind::general && operand.kind != Kind::memory;
        if (is_in_cpu ? input.choice < 0 && !operand.writes : fill < 0) return;
        Words words = input.value;
        for (size_t i = 0; i < words.size() && fill >= 0; ++i) {
            words[i] = fill == 0 ? words[i] & ~input.undefined[i] : words[i] | input.undefined[i];
        }
        if (operand.kind == Kind::general) bench_.registers[operand.number] = words[0];
        if (operand.kind == Kind::memory) bench_.memory = std::bit_cast<VectorBytes>(words);
        if (operand.kind == Kind::vector)
            write_vector(operand.number, std::bit_cast<VectorBytes>(words));
        if (operand.kind == Kind::mask) write_mask(operand.number, words[0]);
        if (operand.kind == Kind::mmx) write_mmx(operand.number, words[0]);
    }

    void note_result(Input& input, bool is_first) {
        const Operand& operand = input.operand;
        const Words words = operand.kind == Kind::general  ? Words{bench_.registers[operand.number]}
                            : operand.kind == Kind::memory ? words_of(bench_.memory)
                                                           : words_of(run_.value_bytes(operand));
        if (is_first) input.first_result = words;
        for (size_t i = 0; i < words.size(); ++i)
            input.changes[i] |= words[i] ^ input.first_result[i];
    }

    Execution& run_;
    Bench& bench_;
    std::array<Input, 6> inputs_;
    size_t count_ = 0;
    int choices_ = 0;
    int flags_choice_ = -1;
    uint64_t first_flags_ = 0;
    uint64_t flag_changes_ = 0;
};

// The bytes of the result that an undefined control leaves in doubt.
VectorBytes doubt_from_control(Execution& run) {
    const Step& step = run.step;
    const Operand& last = run.operand(step.operand_count - 1);
    VectorBytes doubt{};
    const auto spoil_all = [&] { std::fill_n(doubt.begin(), run.operand(0).bytes, 0xff); };
    if (step.rule.kind == RuleKind::compress) {
        if (run.read_selection().undefined != 0) spoil_all();
        return doubt;
    }
    const unsigned which = step.rule.traits & first_controls;
    if (which == 0 || last.kind == Kind::immediate) return doubt;
    const Operand& control =
        which == last_controls ? last : run.operand(which == second_controls ? 1 : 0);
    if (!step.rule.has(by_element)) {
        if (run.has_undefined(control, std::min(step.rule.bytes, control.bytes))) spoil_all();
        return doubt;
    }
    const VectorBytes undefined = run.undefined_bytes(control);
    const size_t size = step.rule.bytes;
    for (size_t start = 0; start < run.operand(0).bytes; start += size) {
        if (count_zeros(&undefined[start], size) < size) std::fill_n(&doubt[start], size, 0xff);
    }
    return doubt;
}

}  // namespace

Code write_trial(Assembler& code, const Instruction& instruction, const Step& step) {
    const RuleKind kind = step.rule.kind;
    const bool names_stack = std::ranges::any_of(step.all_operands(), [](const Operand& operand) {
        return operand.kind == Kind::general && operand.number == number_of(rsp);
    });
    if ((kind != RuleKind::bitwise && kind != RuleKind::compress) || names_stack) return nullptr;
    RegisterSet registers = 0;
    for (const Operand& operand : step.all_operands()) {
        if (operand.kind == Kind::general || operand.kind == Kind::high_byte)
            registers |= 1U << operand.number;
    }
    const Mem flags = local(bench_offset + offsetof(Bench, flags));
    const bool has_flags = (step.flags_read | step.flags_written) != 0;
    const Code start = code.here();
    if (has_flags) {
        code.mov(rax, flags);
        code.flags_from_ax();
    }
    for_each_register(registers, [&](Reg reg) {
        code.push(reg);
        code.mov(reg, on_bench(reg));
    });
    write_copy_with_operand(code, instruction, local(bench_offset + offsetof(Bench, memory)));
    for (unsigned number = 16; number-- > 0;) {
        const Reg reg{static_cast<uint8_t>(number)};
        if ((registers & set_of(reg)) == 0) continue;
        code.mov(on_bench(reg), reg);
        code.pop(reg);
    }
    if (has_flags) {
        code.flags_to_ax();
        code.mov(flags, rax);
    }
    code.ret();
    return start;
}

void apply_bitwise_rule(Execution& run) {
    const Words doubt = words_of(doubt_from_control(run));
    Trials trials(run);
    trials.try_all();
    Flags flags = trials.changed_flags();
    if (Input* result = trials.result()) {
        for (size_t i = 0; i < doubt.size(); ++i) result->changes[i] |= doubt[i];
        run.replace_bytes(result->operand, std::bit_cast<VectorBytes>(result->changes));
        // These flags depend on several bits.
        const PartialWord word{result->first_result[0], result->changes[0]};
        if (run.step.flags_written != 0 && word.undefined != 0) {
            flags |= Execution::flags_of(word, std::min<unsigned>(result->operand.bytes, 8)) |
                     overflow_flag;
        }
    }
    run.write_flags(doubt[0] != 0 ? all_flags : flags);
}

}  // namespace sonde::translator
