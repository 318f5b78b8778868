#include "translator/check/rules/integer_rules.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace sonde::translator {
namespace {

using Kind = Operand::Kind;

constexpr uint64_t count_bits = 0x7f;  // Those that a count of bits can have.

uint64_t all_if(bool is_undefined) { return is_undefined ? UINT64_MAX : 0; }
Flags flag_if(bool is_undefined, Flags flag) { return is_undefined ? flag : 0; }
bool is(const Execution& run, ZydisMnemonic mnemonic) { return run.step.mnemonic == mnemonic; }

// A write of 32 bits also clears the upper half, which is in doubt if the write is.
Operand perhaps_written(Operand operand) {
    if (operand.kind == Kind::general && operand.bytes == 4) operand.bytes = 8;
    return operand;
}

bool has_one_register_twice(const Execution& run) {
    return run.step.operand_count >= 2 && run.operand(0).kind != Kind::memory &&
           run.operand(0).is_same_place(run.operand(1));
}

// An operand that Step leaves out, such as a segment register, is defined.
void move(Execution& run) {
    const auto operands = run.step.all_operands();
    const auto source = std::ranges::find_if(operands, &Operand::reads);
    const auto target = std::ranges::find_if(operands, &Operand::writes);
    if (target == operands.end()) return;
    uint64_t undefined =
        source == operands.end() || is(run, ZYDIS_MNEMONIC_XLAT) ? 0 : run.undefined_word(*source);
    if (run.step.rule.kind == RuleKind::sign_extension)
        undefined = extend_sign(undefined, source->bytes);
    run.write(*target, undefined);
}

void exchange(Execution& run) {
    const uint64_t first = run.undefined_word(run.operand(0));
    const OriginTag first_origin = std::exchange(run.origin, 0);
    run.write(run.operand(0), run.undefined_word(run.operand(1)));
    run.origin = first_origin;
    run.write(run.operand(1), first);
}

void compute_address(Execution& run) {
    const Mem& address = run.step.computed;
    const auto read = [&](Reg reg, unsigned scale) {
        if (reg == Reg::none) return PartialWord{};
        const PartialWord word = run.read({Kind::general, static_cast<uint8_t>(reg), 8});
        return PartialWord{word.value * scale, word.undefined * scale};
    };
    const PartialWord sum = address.base == address.index && address.scale == 1
                                ? read(address.base, 2)
                                : add(read(address.base, 1), read(address.index, address.scale));
    const uint64_t undefined = add(sum, {static_cast<uint64_t>(address.offset)}).undefined;
    run.write(run.operand(0), address.has_short_address ? undefined & UINT32_MAX : undefined);
}

void combine_bits(Execution& run) {
    const Operand& target = run.operand(0);
    const size_t first = is(run, ZYDIS_MNEMONIC_ANDN) ? 1 : 0;
    const PartialWord a = run.read(run.operand(first));
    const PartialWord b = run.read(run.operand(first + 1));
    const bool is_same = run.operand(first).is_same_place(run.operand(first + 1));
    const RuleKind kind = run.step.rule.kind;
    const PartialWord result = first == 1 ? (is_same ? PartialWord{} : a.inverted(UINT64_MAX) & b)
                               : kind == RuleKind::bit_and ? a & b
                               : kind == RuleKind::bit_or  ? a | b
                               : is_same                   ? PartialWord{}
                                                           : a ^ b;
    if (target.writes) run.write(target, result.undefined);
    run.write_flags(Execution::flags_of(result, target.bytes));
}

// The flags of a sum or difference, but for the carry.
Flags arithmetic_flags(PartialWord a, PartialWord b, PartialWord result, unsigned bytes) {
    const uint64_t undefined = a.undefined | b.undefined | result.undefined;
    return Execution::flags_of(result, bytes) | flag_if((undefined & 0x1f) != 0, adjust_flag) |
           flag_if((undefined & sign_bit(bytes)) != 0, overflow_flag);
}

bool is_carry_undefined(PartialWord a, PartialWord b, PartialWord carry, unsigned bytes) {
    using Wide = unsigned __int128;
    return (Wide{a.least()} + b.least() + carry.least()) >> (8 * bytes) !=
           (Wide{a.most()} + b.most() + carry.most()) >> (8 * bytes);
}

void add_words(Execution& run) {
    const Operand& target = run.operand(0);
    const PartialWord a = run.read(target);
    const PartialWord b = is(run, ZYDIS_MNEMONIC_INC) ? PartialWord{1} : run.read(run.operand(1));
    const PartialWord carry =
        run.step.flags_read != 0 ? run.read_flag(run.step.flags_read) : PartialWord{};
    PartialWord result = add(a, b, carry);
    if (has_one_register_twice(run)) result.undefined = a.undefined << 1 | carry.undefined;
    if (is(run, ZYDIS_MNEMONIC_XADD)) run.write(run.operand(1), a.undefined);
    run.write(target, result.undefined);
    const Flags carries = is(run, ZYDIS_MNEMONIC_ADOX) ? overflow_flag : carry_flag;
    Flags flags = arithmetic_flags(a, b, result, target.bytes) & ~carries;
    // With a defined addend, the sum is 0 for one value only.
    const PartialWord cancelling{-(b.value + carry.value) & low_bits(8 * target.bytes)};
    if ((b.undefined | carry.undefined) == 0 && !is_equality_undefined(a, cancelling))
        flags &= ~zero_flag;
    run.write_flags(flags | flag_if(is_carry_undefined(a, b, carry, target.bytes), carries));
}

// Returns the difference. The order can be known although the flags that tell it are not.
PartialWord compare(Execution& run, PartialWord a, PartialWord b, PartialWord borrow,
                    unsigned bytes) {
    const PartialWord result = subtract(a, b, borrow);
    Flags flags =
        arithmetic_flags(a, b, result, bytes) |
        flag_if(is_carry_undefined(a, b.inverted(low_bits(8 * bytes)), borrow.inverted(1), bytes),
                carry_flag);
    if (borrow.most() != 0) {
        run.write_flags(flags);
        return result;
    }
    if (!is_equality_undefined(a, b)) flags &= ~zero_flag;
    run.write_flags(flags);
    if ((run.step.flags_written & carry_flag) == 0) return result;
    const auto decide = [&](Question question, PartialWord lower, PartialWord upper) {
        if (!is_order_undefined(lower, upper))
            run.shadow.decided |= 1U << static_cast<unsigned>(question);
    };
    decide(Question::not_above, b, a);
    decide(Question::less, a.inverted(sign_bit(bytes)), b.inverted(sign_bit(bytes)));
    decide(Question::not_greater, b.inverted(sign_bit(bytes)), a.inverted(sign_bit(bytes)));
    return result;
}

void subtract_words(Execution& run) {
    const Operand& target = run.operand(0);
    PartialWord a = run.read(target);
    PartialWord b{1};
    if (is(run, ZYDIS_MNEMONIC_NEG)) {
        b = std::exchange(a, {});
    } else if (has_one_register_twice(run)) {
        a = b = {};
    } else if (!is(run, ZYDIS_MNEMONIC_DEC)) {
        b = run.read(run.operand(1));
    }
    const PartialWord borrow =
        is(run, ZYDIS_MNEMONIC_SBB) ? run.read_flag(carry_flag) : PartialWord{};
    const PartialWord result = compare(run, a, b, borrow, target.bytes);
    if (target.writes) run.write(target, result.undefined);
}

void multiply(Execution& run) {
    std::array<PartialWord, 2> factors{};
    size_t count = 0;
    for (const Operand& operand : run.step.all_operands()) {
        if ((operand.reads || operand.kind == Kind::immediate) && count < factors.size())
            factors[count++] = run.read(operand);
    }
    const uint64_t low = undefined_in_product(factors[0], factors[1]);
    const bool is_undefined = (factors[0].undefined | factors[1].undefined) != 0 &&
                              factors[0].most() != 0 && factors[1].most() != 0;
    const bool is_mulx = is(run, ZYDIS_MNEMONIC_MULX);
    const auto operands = run.step.all_operands();
    // The high word comes last, since MULX may be given one register for both.
    const auto low_word =
        is_mulx ? operands.begin() + 1 : std::ranges::find_if(operands, &Operand::writes);
    run.write(*low_word,
              low_word->bytes > run.operand(0).bytes && is_undefined ? low | 0xff00 : low);
    for (const Operand& operand : operands) {
        if (operand.writes && &operand != &*low_word) run.write(operand, all_if(is_undefined));
    }
    run.write_flags(flag_if(is_undefined, all_flags));
}

void shift(Execution& run) {
    const Operand& target = run.operand(0);
    const unsigned bytes = target.bytes;
    const size_t last = run.step.operand_count - 1;
    const PartialWord word = run.read(run.operand(last - 1));
    const PartialWord count = run.read(run.operand(last)) & PartialWord{bytes == 8 ? 63U : 31U};
    if (count.undefined != 0) {
        run.write(target, UINT64_MAX);
        return run.write_flags(all_flags);
    }
    const RuleKind kind = run.step.rule.kind;
    const auto shifted = [&](uint64_t bits, uint64_t by) {
        if (kind == RuleKind::shift_left) return bits << by;
        return kind == RuleKind::shift_right
                   ? bits >> by
                   : static_cast<uint64_t>(static_cast<int64_t>(extend_sign(bits, bytes)) >> by);
    };
    const PartialWord result{shifted(word.value, count.value),
                             shifted(word.undefined, count.value)};
    run.write(target, result.undefined);
    if (count.value == 0) return;
    const uint64_t last_out = shifted(word.undefined, count.value - 1) &
                              (kind == RuleKind::shift_left ? sign_bit(bytes) : 1);
    run.write_flags(Execution::flags_of(result, bytes) | flag_if(last_out != 0, carry_flag) |
                    flag_if(word.undefined >> (8 * bytes - 2) != 0, overflow_flag));
}

void test_bit(Execution& run) {
    const Operand& target = run.operand(0);
    const uint64_t undefined = run.undefined_word(target);
    const PartialWord place = run.read(run.operand(1));
    const uint64_t places = 8 * target.bytes - 1;
    const bool is_lost =
        (place.undefined & (target.kind == Kind::memory ? UINT64_MAX : places)) != 0;
    const uint64_t bit = uint64_t{1} << (place.value & places);
    if (target.writes)
        run.write(target, is_lost                       ? UINT64_MAX
                          : is(run, ZYDIS_MNEMONIC_BTC) ? undefined
                                                        : undefined & ~bit);
    run.write_flags(flag_if(is_lost || (undefined & bit) != 0, carry_flag));
}

// The bits past the first that is surely 1 do not matter.
void scan_bits(Execution& run) {
    const Operand& target = run.operand(0);
    const PartialWord word = run.read(run.operand(1));
    const uint64_t ones = word.least();
    const RuleKind kind = run.step.rule.kind;
    const uint64_t deciding = ones == 0 || kind == RuleKind::population ? UINT64_MAX
                              : kind == RuleKind::first_bit             ? (ones & -ones) - 1
                                                                        : -std::bit_floor(ones);
    const bool is_undefined = (word.undefined & deciding) != 0;
    const Flags of_input = flag_if(word.may_or_may_not_be_zero(), all_flags);
    if (is(run, ZYDIS_MNEMONIC_BSF) || is(run, ZYDIS_MNEMONIC_BSR)) {
        // They leave their target alone if the word is 0.
        if (word.may_or_may_not_be_zero()) run.write(perhaps_written(target), UINT64_MAX);
        if (ones != 0) run.write(target, all_if(is_undefined) & count_bits);
        return run.write_flags(of_input);
    }
    run.write(target, all_if(is_undefined) & count_bits);
    run.write_flags(kind == RuleKind::population
                        ? of_input
                        : (of_input & carry_flag) | flag_if(is_undefined, zero_flag));
}

void change_lowest_bit(Execution& run) {
    const PartialWord word = run.read(run.operand(1));
    const PartialWord less = subtract(word, {1});
    const uint64_t ones = word.least();
    const uint64_t above = ones == 0 ? 0 : -((ones & -ones) << 1);
    PartialWord result = word & less;
    if (!is(run, ZYDIS_MNEMONIC_BLSR)) {
        result = is(run, ZYDIS_MNEMONIC_BLSI) ? word & less.inverted(UINT64_MAX) : word ^ less;
        result.undefined &= ~above;
    }
    run.write(run.operand(0), result.undefined);
    run.write_flags(Execution::flags_of(result, run.operand(0).bytes) |
                    flag_if(word.may_or_may_not_be_zero(), carry_flag));
}

void keep_low_bits(Execution& run) {
    const Operand& target = run.operand(0);
    const PartialWord count = run.read(run.operand(2)) & PartialWord{0xff};
    const PartialWord kept{low_bits(count.value),
                           low_bits(count.most()) & ~low_bits(count.least())};
    const PartialWord result = run.read(run.operand(1)) & kept;
    run.write(target, result.undefined);
    run.write_flags(Execution::flags_of(result, target.bytes) |
                    flag_if(count.undefined != 0, carry_flag));
}

bool holds(const Execution& run) {
    const auto is_set = [&](Flags flag) { return (run.thread.flags & flag) != 0; };
    const bool is_less = is_set(sign_flag) != is_set(overflow_flag);
    const std::array answers = {is_set(overflow_flag),
                                is_set(carry_flag),
                                is_set(zero_flag),
                                is_set(carry_flag | zero_flag),
                                is_set(sign_flag),
                                is_set(parity_flag),
                                is_less,
                                is_less || is_set(zero_flag)};
    return answers[run.step.condition / 2] != (run.step.condition % 2 != 0);
}

// Compilers choose with undefined conditions between values that they then do not use. So this is
// no error yet: the bits in which the two differ are undefined.
void move_if(Execution& run) {
    const Operand& target = run.operand(0);
    if (!run.is_undefined(Question{static_cast<uint8_t>(run.step.condition / 2)})) {
        return run.write(target, run.undefined_word(run.operand(holds(run) ? 1 : 0)));
    }
    const PartialWord differences = run.read(target) ^ run.read(run.operand(1));
    run.write(target, differences.most());
}

void compare_and_exchange_pair(Execution& run) {
    using enum Reg;
    const uint8_t half = run.operand(0).bytes / 2;
    const VectorBytes values = run.value_bytes(run.operand(0));
    VectorBytes undefined = run.undefined_bytes(run.operand(0));
    const auto named = [&](Reg reg) {
        return Operand{Kind::general, static_cast<uint8_t>(reg), half};
    };
    std::array<PartialWord, 2> found{};
    PartialWord differences{};
    for (const size_t i : {0, 1}) {
        std::memcpy(&found[i].value, &values[i * half], half);
        std::memcpy(&found[i].undefined, &undefined[i * half], half);
        differences = differences | (found[i] ^ run.read(named(i == 0 ? rax : rdx)));
    }
    const uint64_t doubt = all_if(differences.may_or_may_not_be_zero());
    for (const size_t i : {0, 1}) {
        const uint64_t stored =
            doubt | (differences.value == 0 ? run.undefined_word(named(i == 0 ? rbx : rcx))
                                            : found[i].undefined);
        std::memcpy(&undefined[i * half], &stored, half);
        const Operand expected = named(i == 0 ? rax : rdx);
        if (differences.most() != 0)
            run.write(doubt != 0 ? perhaps_written(expected) : expected,
                      doubt | found[i].undefined);
    }
    run.replace_bytes(run.operand(0), undefined);
    run.write_flags(doubt & zero_flag);
}

void compare_and_exchange(Execution& run) {
    if (!is(run, ZYDIS_MNEMONIC_CMPXCHG)) return compare_and_exchange_pair(run);
    const Operand& target = run.operand(0);
    const Operand accumulator{Kind::general, 0, target.bytes};
    const PartialWord found = run.read(target);
    const PartialWord expected = run.read(accumulator);
    const bool is_doubtful = is_equality_undefined(found, expected);
    const uint64_t replacement = run.undefined_word(run.operand(1));
    compare(run, expected, found, {}, target.bytes);
    if (is_doubtful) {
        run.write(perhaps_written(accumulator), UINT64_MAX);
        return run.write(perhaps_written(target), UINT64_MAX);
    }
    found.value == expected.value ? run.write(target, replacement)
                                  : run.write(accumulator, found.undefined);
}

}  // namespace

void apply_integer_rule(Execution& run) {
    const auto& stack_word = [&]() -> const Operand& {
        return run.operand(run.step.operand_count - 1);
    };
    switch (run.step.rule.kind) {
        case RuleKind::exchange:
            return exchange(run);
        case RuleKind::address:
            return compute_address(run);
        case RuleKind::bit_and:
        case RuleKind::bit_or:
        case RuleKind::bit_xor:
            return combine_bits(run);
        case RuleKind::sum:
            return add_words(run);
        case RuleKind::difference:
            return subtract_words(run);
        case RuleKind::product:
            return multiply(run);
        case RuleKind::shift_left:
        case RuleKind::shift_right:
        case RuleKind::shift_signed:
            return shift(run);
        case RuleKind::bit_test:
            return test_bit(run);
        case RuleKind::first_bit:
        case RuleKind::last_bit:
        case RuleKind::population:
            return scan_bits(run);
        case RuleKind::lowest_bit:
            return change_lowest_bit(run);
        case RuleKind::low_bits_only:
            return keep_low_bits(run);
        case RuleKind::conditional_move:
            return move_if(run);
        case RuleKind::conditional_set:
            return run.write(
                run.operand(0),
                run.is_undefined(Question{static_cast<uint8_t>(run.step.condition / 2)}) ? 1 : 0);
        case RuleKind::compare_exchange:
            return compare_and_exchange(run);
        case RuleKind::push_flags:
            run.read_flag(all_flags);
            return run.write(stack_word(), run.shadow.flags);
        case RuleKind::pop_flags:
            return run.write_flags(run.undefined_word(stack_word()) & all_flags);
        default:
            return move(run);
    }
}

}  // namespace sonde::translator
