// Random numbers for code in the target. They use integers alone, since floating point would set
// the program's status flags, or trap.
#pragma once

#include <bit>
#include <cstdint>

namespace sonde::wire {

// SplitMix64.
constexpr uint64_t next_random(uint64_t& state) {
    uint64_t value = state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

// -ln(u) * mean, rounded up, for a uniform u in (0, 1). `mean` is below 2^50.
constexpr uint64_t draw_exponential(uint64_t& state, uint64_t mean) {
    using Wide = unsigned __int128;
    constexpr unsigned fraction_bits = 32;
    constexpr uint64_t ln2 = 0xb17217f8;  // Times 2^32.
    const uint64_t uniform = next_random(state) | 1;
    const int zeros = std::countl_zero(uniform);
    // Squaring a number in [1, 2) shifts its logarithm left by one bit.
    uint64_t mantissa = uniform << zeros;
    uint64_t fraction = 0;
    for (unsigned bit = 0; bit < fraction_bits; ++bit) {
        const auto square = static_cast<uint64_t>(Wide{mantissa} * mantissa >> 64);
        fraction = fraction << 1 | square >> 63;
        mantissa = square >> 63 != 0 ? square : square << 1;
    }
    const uint64_t negated_log2 = (uint64_t(zeros + 1) << fraction_bits) - fraction;
    return static_cast<uint64_t>((Wide{negated_log2} * ln2 >> 32) * mean >> fraction_bits) + 1;
}

}  // namespace sonde::wire
