// Finds which functions of several runs are the same function.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/diff/trial.h"

namespace sonde::analysis {

// One function, as the runs of both sides know it.
struct PairedFunction {
    std::string name;      // The fullest that NEW, or else OLD, has for it.
    std::string old_name;  // What OLD calls it, if that differs.
    std::string module;
    std::string file;
    uint32_t line = 0;
    bool is_named = true;
    bool is_own = false;
    // If it could not be paired, its place in `Pairing::unpaired`.
    uint32_t unpaired = is_paired;

    static constexpr uint32_t is_paired = UINT32_MAX;
};

// Functions that can be compared only as a whole.
struct UnpairedSet {
    enum Cause : uint8_t {
        stripped,   // A module's code without names, of a build that the other side is not known to
                    // have.
        namesakes,  // One side tells them apart, and the other does not.
    };
    Cause cause{};
    std::string name;  // The module's, or the one that they share.
    profile::FunctionId first{};
};

struct Pairing {
    base::Table<profile::FunctionId, PairedFunction> functions;
    std::vector<UnpairedSet> unpaired;
};

// Gives the trials' profiles the ids of `Pairing::functions`. Their own rows of functions then
// mean nothing.
Pairing pair_functions(std::span<Trial> trials, Group group);

}  // namespace sonde::analysis
