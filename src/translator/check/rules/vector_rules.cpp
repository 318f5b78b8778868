#include "translator/check/rules/vector_rules.h"

#include <algorithm>

#include "translator/check/errors.h"
#include "translator/check/shadow/bulk_bytes.h"

namespace sonde::translator {
namespace {

using Kind = Operand::Kind;

struct PartialVector {
    VectorBytes value;
    VectorBytes undefined;

    PartialWord element(size_t index, size_t size) const {
        const auto take = [&](const VectorBytes& bytes) {
            uint64_t word = 0;
            std::memcpy(&word, &bytes[index * size & ~size_t{7}], sizeof word);
            return word >> (index * size % 8 * 8) & low_bits(8 * size);
        };
        return {take(value), take(undefined)};
    }

    // Into a place that is 0.
    void put(size_t index, size_t size, PartialWord element) {
        const auto place = [&](VectorBytes& bytes, uint64_t bits) {
            uint8_t* start = &bytes[index * size & ~size_t{7}];
            uint64_t word = 0;
            std::memcpy(&word, start, sizeof word);
            word |= (bits & low_bits(8 * size)) << (index * size % 8 * 8);
            std::memcpy(start, &word, sizeof word);
        };
        place(value, element.value);
        place(undefined, element.undefined);
    }
};

// The operands whose values it computes with, in order.
struct Sources {
    std::array<const Operand*, 4> operands;
    size_t count;

    const Operand& last(size_t before = 0) const {
        return *operands[count - 1 - std::min(before, count - 1)];
    }
    std::span<const Operand* const> all() const { return {operands.data(), count}; }
};

// Under a mask, Zydis says that the result's register is read too.
Sources sources_of(const Step& step) {
    Sources sources{};
    for (const Operand& operand : step.all_operands()) {
        const bool is_only_merged = operand.writes && step.mask != 0 && !step.rule.has(accumulates);
        if (operand.reads && operand.kind != Kind::immediate && !is_only_merged &&
            sources.count < sources.operands.size()) {
            sources.operands[sources.count++] = &operand;
        }
    }
    return sources;
}

PartialVector read_vector(Execution& run, const Operand& from) {
    return {run.value_bytes(from), run.undefined_bytes(from)};
}
bool has_undefined(const VectorBytes& bytes, size_t start, size_t size) {
    return count_zeros(&bytes[start], size) < size;
}
void spoil(VectorBytes& bytes, size_t start, size_t size) {
    std::memset(&bytes[start], 0xff, size);
}

// Of the vector that it works on, which a broadcast operand does not show.
size_t width_of(const Step& step, const Operand& source) {
    return source.kind == Kind::memory && step.broadcasts ? step.vector_bytes : source.bytes;
}

// Writes `count` elements of that size under the mask. To a mask register, each gives one bit. With
// the result's values, an undefined mask matters only where they differ from what is there.
void write_elements(Execution& run, VectorBytes undefined, size_t count, size_t size, size_t bytes,
                    const VectorBytes* values = nullptr) {
    const Operand& target = run.operand(0);
    const PartialWord selection = run.read_selection();
    if (target.kind == Kind::mask) {
        PartialWord bits{};
        for (size_t i = 0; i < count; ++i) {
            bits.value |= uint64_t{values == nullptr || (*values)[i * size] != 0} << i;
            bits.undefined |= uint64_t{has_undefined(undefined, i * size, size)} << i;
        }
        return run.shadow.set_mask(target.number, (bits & selection).undefined & low_bits(count),
                                   run.origin);
    }
    if (run.step.mask != 0) {
        const PartialVector old =
            run.step.zeroes_unselected ? PartialVector() : read_vector(run, target);
        for (size_t at = 0; at < count * size; ++at) {
            if ((selection.undefined >> at / size & 1) != 0) {
                undefined[at] |=
                    values == nullptr ? 0xff : old.undefined[at] | (old.value[at] ^ (*values)[at]);
            } else if ((selection.value >> at / size & 1) == 0) {
                undefined[at] = old.undefined[at];
            }
        }
    }
    run.write_bytes(target, undefined, bytes);
}

void move_vector(Execution& run) {
    const Operand& target = run.operand(0);
    const VectorBytes undefined = run.undefined_bytes(run.operand(1));
    if (run.step.mask == 0) return run.write_bytes(target, undefined, target.bytes);
    const VectorBytes values = run.value_bytes(run.operand(1));
    write_elements(run, undefined, target.bytes / target.element_bytes, target.element_bytes,
                   target.bytes, &values);
}

bool cancels_itself(const Step& step, const Sources& sources) {
    return step.rule.has(cancels) && sources.last().is_same_place(sources.last(1));
}

void mix_lanes(Execution& run) {
    const Sources sources = sources_of(run.step);
    const Operand& target = run.operand(0);
    const size_t bytes = target.kind == Kind::mask
                             ? width_of(run.step, sources.last())
                             : std::max<size_t>(target.bytes, width_of(run.step, sources.last()));
    const size_t lane = std::min<size_t>(
        run.step.rule.bytes != 0 ? run.step.rule.bytes : sources.last().element_bytes, bytes);
    VectorBytes result{};
    for (const Operand* source :
         cancels_itself(run.step, sources) ? std::span<const Operand* const>() : sources.all()) {
        const VectorBytes undefined = run.undefined_bytes(*source);
        for (size_t start = 0; start < bytes; start += lane) {
            if (has_undefined(undefined, start, lane)) spoil(result, start, lane);
        }
    }
    const size_t size =
        target.kind == Kind::mask ? lane : std::min<size_t>(lane, target.element_bytes);
    write_elements(run, result, bytes / size, size, bytes);
}

PartialWord answer(bool holds, bool is_undefined) {
    return {holds ? UINT64_MAX : 0, is_undefined ? UINT64_MAX : 0};
}

// The predicates of VPCMP.
PartialWord compare(int64_t predicate, PartialWord a, PartialWord b) {
    const std::array answers = {answer(a.value == b.value, is_equality_undefined(a, b)),
                                answer(a.value < b.value, is_order_undefined(a, b)),
                                answer(a.value <= b.value, is_order_undefined(b, a)),
                                answer(false, false)};
    return answers[predicate & 3].inverted((predicate & 4) != 0 ? UINT64_MAX : 0);
}

PartialWord compute_element(const Step& step, PartialWord a, PartialWord b, size_t size) {
    constexpr int64_t equal = 0;
    constexpr int64_t greater = 6;
    const uint64_t sign = step.rule.has(is_unsigned) ? 0 : sign_bit(size);
    const PartialWord first = a.inverted(sign);
    const PartialWord second = b.inverted(sign);
    switch (step.rule.kind) {
        case RuleKind::lane_and:
            return a.inverted(step.rule.has(is_negated) ? UINT64_MAX : 0) & b;
        case RuleKind::lane_or:
            return a | b;
        case RuleKind::lane_xor:
            return a ^ b;
        case RuleKind::lane_sum:
            return add(a, b);
        case RuleKind::lane_difference:
            return subtract(a, b);
        case RuleKind::lane_product:
            if (step.rule.has(low_halves)) {
                const auto widen = [&](uint64_t half) {
                    return step.rule.has(is_unsigned) ? half & UINT32_MAX : extend_sign(half, 4);
                };
                a = {widen(a.value), widen(a.undefined)};
                b = {widen(b.value), widen(b.undefined)};
            }
            return {a.value * b.value, undefined_in_product(a, b)};
        case RuleKind::lane_equality:
            return compare(equal, a, b);
        case RuleKind::lane_order:
            return compare(greater, first, second);
        case RuleKind::lane_predicate:
            return compare(step.immediate, first, second);
        case RuleKind::lane_test:
            return answer(((a.value & b.value) != 0) != step.rule.has(is_negated),
                          (a & b).may_or_may_not_be_zero());
        default:
            break;
    }
    const bool is_minimum = step.rule.kind == RuleKind::lane_minimum;
    if (first.most() <= second.least()) return is_minimum ? a : b;
    if (second.most() <= first.least()) return is_minimum ? b : a;
    return {a.value, (a ^ b).most()};  // It is one of the two.
}

void compute_elements(Execution& run) {
    const Sources sources = sources_of(run.step);
    const size_t bytes = sources.last(1).bytes;
    const size_t size = run.step.rule.bytes;
    const bool is_constant = cancels_itself(run.step, sources);
    const PartialVector a = is_constant ? PartialVector() : read_vector(run, sources.last(1));
    const PartialVector b = is_constant ? PartialVector() : read_vector(run, sources.last());
    PartialVector result{};
    for (size_t i = 0; i < bytes / size; ++i) {
        result.put(i, size,
                   compute_element(run.step, a.element(i, size), b.element(i, size), size));
    }
    write_elements(run, result.undefined, bytes / size, size, bytes, &result.value);
}

// The rest of the register stays, or with AVX comes from the second operand.
void compute_scalar(Execution& run) {
    const Step& step = run.step;
    const Sources sources = sources_of(step);
    const size_t used = step.rule.has(is_unary) ? 1 : step.rule.has(accumulates) ? 3 : 2;
    bool is_undefined = false;
    for (size_t i = 0; i < used; ++i) {
        const Operand& source = sources.last(i);
        is_undefined |= run.has_undefined(
            source, source.kind == Kind::vector ? source.element_bytes : source.bytes);
    }
    const Operand& target = run.operand(0);
    if (!target.writes) return run.write_flags(is_undefined ? all_flags : 0);
    if (target.kind == Kind::general) return run.write(target, is_undefined ? UINT64_MAX : 0);
    const bool keeps_own = step.keeps_upper_lanes || step.rule.has(accumulates);
    VectorBytes result = run.undefined_bytes(run.operand(keeps_own ? 0 : 1));
    const size_t size =
        target.kind == Kind::mask ? sources.last().element_bytes : target.element_bytes;
    std::memset(result.data(), is_undefined ? 0xff : 0, size);
    write_elements(run, result, 1, size, 16);
}

void convert(Execution& run) {
    const Operand& target = run.operand(0);
    const Operand& source = run.operand(1);
    const VectorBytes undefined = run.undefined_bytes(source);
    const size_t source_bytes =
        source.kind == Kind::memory && run.step.broadcasts ? undefined.size() : source.bytes;
    const size_t count =
        std::min<size_t>(source_bytes / source.element_bytes, target.bytes / target.element_bytes);
    VectorBytes result{};
    for (size_t i = 0; i < count; ++i) {
        if (has_undefined(undefined, i * source.element_bytes, source.element_bytes))
            spoil(result, i * target.element_bytes, target.element_bytes);
    }
    const bool keeps_rest =
        source.kind == Kind::mmx || run.step.mnemonic == ZYDIS_MNEMONIC_CVTPI2PS;
    write_elements(run, result, count, target.element_bytes,
                   keeps_rest || target.kind != Kind::vector ? target.bytes
                                                             : std::max<size_t>(target.bytes, 16));
}

// A wide element that cannot saturate is just cut short.
uint64_t undefined_in_pair(const Rule& rule, PartialWord pair) {
    if (!rule.has(narrows)) return UINT64_MAX;
    const uint64_t high =
        low_bits(16 * rule.bytes) & ~low_bits(8 * rule.bytes - (rule.has(is_unsigned) ? 0 : 1));
    const bool fits =
        (pair.most() & high) == 0 || (!rule.has(is_unsigned) && (pair.least() & high) == high);
    return fits ? pair.undefined : UINT64_MAX;
}

void join_pairs(Execution& run) {
    const Sources sources = sources_of(run.step);
    const size_t bytes = run.operand(0).bytes;
    const size_t lane = std::min<size_t>(bytes, 16);
    const size_t size = run.step.rule.bytes;
    VectorBytes result{};
    for (const size_t half : {0, 1}) {
        const PartialVector source = read_vector(run, sources.last(1 - half));
        for (size_t start = 0; start < bytes; start += 2 * size) {
            if (!has_undefined(source.undefined, start, 2 * size)) continue;
            const uint64_t undefined =
                size > 4 ? UINT64_MAX
                         : undefined_in_pair(run.step.rule,
                                             source.element(start / (2 * size), 2 * size));
            std::memcpy(&result[start / lane * lane + (half * lane + start % lane) / 2], &undefined,
                        size);
        }
    }
    write_elements(run, result, bytes / size, size, bytes);
}

// DPPS, DPPD and PCLMULQDQ. The immediate chooses the elements of each 16 bytes that count.
void multiply_chosen(Execution& run) {
    const Sources sources = sources_of(run.step);
    const size_t bytes = run.operand(0).bytes;
    const size_t size = run.step.rule.bytes;
    const bool is_carryless = run.step.rule.has(is_unsigned);
    const int64_t choice = run.step.immediate;
    VectorBytes result{};
    for (const size_t which : {0, 1}) {
        const VectorBytes undefined = run.undefined_bytes(sources.last(1 - which));
        const int64_t inputs = is_carryless ? 1 << (choice >> 4 * which & 1) : choice >> 4;
        for (size_t start = 0; start < bytes; start += size) {
            if ((inputs >> start % 16 / size & 1) == 0 || !has_undefined(undefined, start, size))
                continue;
            for (size_t i = 0; i < 16 / size; ++i) {
                if (is_carryless || (choice >> i & 1) != 0)
                    spoil(result, start / 16 * 16 + i * size, size);
            }
        }
    }
    run.write_bytes(run.operand(0), result, bytes);
}

// The zero flag tells whether one combination of the operands is 0, and the carry flag another.
void test_vectors(Execution& run) {
    const Step& step = run.step;
    const PartialVector a = read_vector(run, run.operand(0));
    const PartialVector b = read_vector(run, run.operand(1));
    const size_t bytes = run.operand(0).kind == Kind::mask ? step.mask_bytes : run.operand(0).bytes;
    const size_t size =
        step.rule.has(only_signs) ? run.operand(0).element_bytes : std::min<size_t>(bytes, 8);
    const PartialWord used{step.rule.has(only_signs) ? sign_bit(size) : low_bits(8 * size)};
    const bool is_or = step.rule.kind == RuleKind::mask_test;
    const bool is_same = run.operand(0).is_same_place(run.operand(1));
    std::array<PartialWord, 2> sums{};
    for (size_t i = 0; i < bytes / size; ++i) {
        const PartialWord x = a.element(i, size);
        const PartialWord y = b.element(i, size);
        sums[0] = sums[0] | ((is_or ? x | y : x & y) & used);
        sums[1] = sums[1] | ((is_or     ? (x | y).inverted(UINT64_MAX)
                              : is_same ? PartialWord{}
                                        : x.inverted(UINT64_MAX) & y) &
                             used);
    }
    run.write_flags((sums[0].may_or_may_not_be_zero() ? zero_flag : 0) |
                    (sums[1].may_or_may_not_be_zero() ? carry_flag : 0));
}

// Only the elements up to the end of each text count.
void compare_strings(Execution& run) {
    const Step& step = run.step;
    const size_t size = (step.immediate & 1) != 0 ? 2 : 1;
    const bool has_lengths = (step.registers & set_of(Reg::rdx)) != 0;
    bool is_undefined = false;
    for (const uint8_t which : {0, 1}) {
        const PartialVector text = read_vector(run, run.operand(which));
        size_t count = 16 / size;
        if (has_lengths) {
            const PartialWord length = run.read(
                {Kind::general, static_cast<uint8_t>(which == 0 ? Reg::rax : Reg::rdx), 4});
            is_undefined |= length.undefined != 0;
            count = std::min<size_t>(count, std::abs(int64_t{static_cast<int32_t>(length.value)}));
        }
        for (size_t i = 0; i < count && (has_lengths || text.element(i, size).most() != 0); ++i) {
            is_undefined |= text.element(i, size).undefined != 0;
        }
    }
    VectorBytes result{};
    if (is_undefined) spoil(result, 0, 16);
    const Operand& target = *std::ranges::find_if(step.all_operands(), &Operand::writes);
    run.write_bytes(target, result, target.bytes);
    run.write_flags(is_undefined ? all_flags : 0);
}

bool has_undefined_sign(Execution& run, size_t element) {
    const Step& step = run.step;
    if (step.mask != 0) return (run.read_selection().undefined >> element & 1) != 0;
    return run.undefined_bytes({Kind::vector, step.selector, 64, 1,
                                true})[(element + 1) * step.element_bytes - 1] >= 0x80;
}

// Which memory is touched must not depend on an undefined bit.
void require_defined_selection(Execution& run) {
    for (size_t i = 0; i < run.step.element_count; ++i) {
        if (has_undefined_sign(run, i)) return run.report_condition();
    }
}

void move_by_signs(Execution& run) {
    const Step& step = run.step;
    const auto memory = std::ranges::find(step.all_operands(), Kind::memory, &Operand::kind);
    require_defined_selection(run);
    if (memory->writes) {
        const bool has_hidden_address = memory != step.all_operands().begin();
        return run.replace_bytes(*memory,
                                 run.undefined_bytes(run.operand(has_hidden_address ? 0 : 2)));
    }
    VectorBytes result = run.undefined_bytes(*memory);
    for (size_t i = 0; i < memory->bytes; ++i) {
        if ((run.reach(0).selected >> i & 1) == 0) result[i] = 0;
    }
    run.write_bytes(run.operand(0), result, memory->bytes);
}

void gather_or_scatter(Execution& run) {
    const Step& step = run.step;
    const bool scatters = run.operand(0).kind == Kind::memory;
    const Operand& data = run.operand(scatters ? 1 : 0);
    const size_t size = step.element_bytes;
    require_defined_selection(run);
    const PartialVector indexes = read_vector(run, {Kind::vector, step.index, 64, 1, true});
    VectorBytes undefined = run.undefined_bytes(data);
    bool has_reported = false;
    for (uint64_t left = selected_elements(step); left != 0; left &= left - 1) {
        const unsigned i = __builtin_ctzll(left);
        if (!has_reported &&
            has_undefined(indexes.undefined, i * step.index_bytes, step.index_bytes)) {
            report(run.thread, {.fault = wire::Fault::undefined_value,
                                .size = 8,
                                .origin = origin_of(run.origin)});
            has_reported = true;
        }
        const uint64_t address = address_of_element(run.thread, step, indexes.value, i);
        if (!has_values(address, size)) continue;
        if (scatters) {
            std::memcpy(values_at(address), &undefined[i * size], size);
            set_tags(address, size, run.origin);
        } else {
            std::memcpy(&undefined[i * size], values_at(address), size);
            if (has_undefined(undefined, i * size, size)) run.origin = tag_at(address);
        }
    }
    if (!scatters)
        run.write_bytes(data, run.reach(0).is_invalid ? VectorBytes() : undefined,
                        step.element_count * size);
    define_registers(run.thread,
                     uint64_t{1} << (step.mask != 0 ? first_mask_bit + step.mask
                                                    : first_vector_bit + step.selector));
}

void zero_upper_lanes(Execution& run) {
    const size_t kept = run.step.mnemonic == ZYDIS_MNEMONIC_VZEROUPPER ? 16 : 0;
    for (uint64_t left = run.shadow.dirty >> first_vector_bit & 0xffff; left != 0;
         left &= left - 1) {
        const Operand vector{Kind::vector, static_cast<uint8_t>(__builtin_ctzll(left))};
        run.write_bytes(vector, run.undefined_bytes(vector), kept);
    }
}

}  // namespace

void apply_vector_rule(Execution& run) {
    switch (run.step.rule.kind) {
        case RuleKind::vector_move:
            return move_vector(run);
        case RuleKind::lanes:
            return mix_lanes(run);
        case RuleKind::scalar:
            return compute_scalar(run);
        case RuleKind::conversion:
            return convert(run);
        case RuleKind::pairs:
            return join_pairs(run);
        case RuleKind::chosen_product:
            return multiply_chosen(run);
        case RuleKind::vector_test:
        case RuleKind::mask_test:
            return test_vectors(run);
        case RuleKind::string_comparison:
            return compare_strings(run);
        case RuleKind::sign_masked:
            return move_by_signs(run);
        case RuleKind::gather:
            return gather_or_scatter(run);
        case RuleKind::zero_upper:
            return zero_upper_lanes(run);
        default:
            return compute_elements(run);
    }
}

}  // namespace sonde::translator
