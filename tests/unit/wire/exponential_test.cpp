#include "wire/exponential.h"

#include <gtest/gtest.h>

#include <cmath>

namespace sonde::wire {
namespace {

TEST(Exponential, AgreesWithTheLogarithm) {
    for (const uint64_t mean : {1UL, 7UL, 4096UL, 524'288UL, (1UL << 50) - 1}) {
        uint64_t state = mean;
        for (int turn = 0; turn < 10'000; ++turn) {
            uint64_t twin = state;
            const auto scale = static_cast<double>(mean);
            const double wanted =
                -std::log(std::ldexp(static_cast<double>(next_random(twin) | 1), -64)) * scale;
            // Rounded up, from a logarithm with 32 bits of fraction.
            ASSERT_NEAR(draw_exponential(state, mean), wanted + 0.5, 0.5 + 1e-8 * scale) << mean;
        }
    }
}

// A block is chosen when the distance to the next chosen byte is at most its size.
TEST(Exponential, ChoosesABlockAsOftenAsTheLedgerAssumes) {
    constexpr int turns = 40'000;
    for (const uint64_t size : {1, 10, 100, 300}) {
        uint64_t state = size;
        int chosen = 0;
        for (int turn = 0; turn < turns; ++turn)
            chosen += draw_exponential(state, 100) <= size ? 1 : 0;
        const double wanted = turns * -std::expm1(-static_cast<double>(size) / 100);
        EXPECT_NEAR(chosen, wanted, 4 * std::sqrt(wanted)) << size;
    }
}

}  // namespace
}  // namespace sonde::wire
