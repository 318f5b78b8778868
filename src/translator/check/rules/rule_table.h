// How each class of instruction passes undefined bits on.
#pragma once

#include "translator/x86/instruction.h"

namespace sonde::translator {

enum class RuleKind : uint8_t {
    conservative,  // All that it writes is undefined if anything that it reads is. It is counted.
    whole,         // The same, where no rule could be much better.
    defining,      // What it writes is defined.
    branch,
    counted_branch,
    transfer,  // A call, jump or return.
    saved_state,

    // On general registers.
    move,
    sign_extension,
    exchange,
    address,
    bit_and,
    bit_or,
    bit_xor,
    sum,
    difference,
    product,
    shift_left,
    shift_right,
    shift_signed,
    bit_test,
    first_bit,
    last_bit,
    population,
    lowest_bit,
    low_bits_only,
    conditional_move,
    conditional_set,
    compare_exchange,
    push_flags,
    pop_flags,

    // Each bit of the result depends on at most one bit of each operand. See trial.h.
    bitwise,
    compress,

    // On vectors, element by element.
    vector_move,
    lanes,
    lane_and,
    lane_or,
    lane_xor,
    lane_sum,
    lane_difference,
    lane_product,
    lane_equality,
    lane_order,
    lane_predicate,
    lane_test,
    lane_minimum,
    lane_maximum,
    scalar,
    conversion,
    pairs,  // Two neighbouring halves make one element.
    chosen_product,
    vector_test,
    mask_test,
    string_comparison,
    sign_masked,
    gather,
    zero_upper,

    x87,
    x87_exchange,
    x87_reset,
};

// What they mean depends on the kind.
enum Trait : uint8_t {
    plain = 0,
    is_unsigned = 1,
    cancels = 2,      // With one register as both inputs, its result is a constant.
    accumulates = 4,  // Its result's register is an input, also under a mask.
    is_unary = 8,
    only_signs = 16,
    low_halves = 32,  // Of its lanes are all that it reads.
    is_negated = 64,
    narrows = 128,
    // Of a bitwise rule: an operand that chooses among bits, and so must be defined.
    last_controls = 1,
    second_controls = 2,
    first_controls = 3,
    by_element = 4,  // Each of its elements controls one of the result.
    // Of x87.
    pushes = 1,
    pops = 2,
    pops_twice = 4,
    sets_status = 8,
};

struct Rule {
    RuleKind kind;
    uint8_t traits;
    uint8_t bytes;  // Of a lane, an element of the result, or the used part of a control. Often 0.

    bool has(Trait trait) const { return (traits & trait) != 0; }
};

// Inside a DecoderScope.
Rule rule_of(const Instruction& instruction);

}  // namespace sonde::translator
