// Arithmetic on words of which some bits are unknown.
#pragma once

#include "translator/check/shadow/register_shadow.h"

namespace sonde::translator {

struct PartialWord {
    uint64_t value;
    uint64_t undefined;

    uint64_t least() const { return value & ~undefined; }  // Also the bits that are surely 1.
    uint64_t most() const { return value | undefined; }
    PartialWord inverted(uint64_t bits) const { return {value ^ bits, undefined}; }
    bool may_or_may_not_be_zero() const { return undefined != 0 && least() == 0; }
};

constexpr uint64_t sign_bit(unsigned bytes) { return uint64_t{1} << (8 * bytes - 1); }

constexpr uint64_t extend_sign(uint64_t word, unsigned bytes) {
    return static_cast<uint64_t>(static_cast<int64_t>(word << (64 - 8 * bytes)) >>
                                 (64 - 8 * bytes));
}

inline PartialWord operator&(PartialWord a, PartialWord b) {
    return {a.value & b.value, (a.undefined | b.undefined) & a.most() & b.most()};
}

inline PartialWord operator|(PartialWord a, PartialWord b) {
    return {a.value | b.value, (a.undefined | b.undefined) & ~a.least() & ~b.least()};
}

inline PartialWord operator^(PartialWord a, PartialWord b) {
    return {a.value ^ b.value, a.undefined | b.undefined};
}

// A carry is known where the least and the greatest sum agree on it.
inline PartialWord add(PartialWord a, PartialWord b, PartialWord carry = {}) {
    const uint64_t least = a.least() + b.least() + carry.least();
    const uint64_t most = a.most() + b.most() + carry.most();
    return {a.value + b.value + carry.value, a.undefined | b.undefined | (least ^ most)};
}

inline PartialWord subtract(PartialWord a, PartialWord b, PartialWord borrow = {}) {
    return add(a, b.inverted(UINT64_MAX), borrow.inverted(1));
}

// Of the low word. An undefined bit reaches up from its place plus the other's trailing zeros.
inline uint64_t undefined_in_product(PartialWord a, PartialWord b) {
    const auto lowest = [](uint64_t bits) { return bits & -bits; };
    return -lowest(lowest(a.undefined) * lowest(b.most()) | lowest(b.undefined) * lowest(a.most()));
}

inline bool is_equality_undefined(PartialWord a, PartialWord b) {
    return (a ^ b).may_or_may_not_be_zero();
}

// Of a < b, without signs. To compare with signs, invert the sign bits first.
inline bool is_order_undefined(PartialWord a, PartialWord b) {
    return a.most() >= b.least() && a.least() < b.most();
}

}  // namespace sonde::translator
