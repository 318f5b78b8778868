// Decides which tests a block needs, and where they go.
//
// A test of several fields at once goes before the first of them, and is not made again. Where the
// flags are live, a test moves up to where they are not.
#pragma once

#include "translator/check/code/checkpoint.h"

namespace sonde::translator {

struct Probe {
    enum class Kind : uint8_t {
        aligned_hints,  // `bytes` is a set of the 32 from `address`, whose base is a multiple of 8.
        hints,
        defined,  // The value shadow is 0.
        define,   // Not a test: it makes that so, for a store.
    };

    Kind kind;
    uint8_t instruction;  // That it comes before.
    uint32_t bytes;
    Mem address;
};

struct ProbePlan {
    std::array<Probe, 6 * most_block_instructions> probes;
    uint32_t count;
    uint64_t needs_step;  // A set of instructions.
};

// `registers` are the thread's at the start of the block, as a clue to what is aligned.
void plan_probes(const Draft& draft, const std::array<uint64_t, 16>& registers, ProbePlan& plan);

}  // namespace sonde::translator
