// An instruction, described so that C++ can check it just before it runs. Steps lie in the code
// cache, since decoding needs a lock that a thread in the cache must not take.
#pragma once

#include "translator/check/rules/rule_table.h"
#include "translator/core/draft.h"

namespace sonde::translator {

// Which bytes its accesses touch.
enum class Shape : uint8_t {
    plain,
    repeated,       // A string instruction with REP.
    masked,         // The elements that its mask register selects.
    masked_as_one,  // All, unless that register selects none.
    compressed,     // As many elements as it selects.
    sign_masked,    // The elements whose sign is set in the vector register `selector`.
    gathered,       // An address for each element of the vector register `index`.
    bit_string,     // The word that the general register `selector` counts to.
    table_lookup,   // XLAT.
    saved_state,    // FXSAVE, XSAVE and their kin.
};

struct Operand {
    enum class Kind : uint8_t { general, high_byte, vector, mask, x87, mmx, memory, immediate };

    Kind kind;
    uint8_t number;  // Of the register, or in Step::accesses.
    uint8_t bytes;
    uint8_t element_bytes;
    bool reads;
    bool writes;

    bool is_same_place(const Operand& other) const {
        return kind == other.kind && number == other.number;
    }
};

struct Step {
    static constexpr uint8_t no_selector = UINT8_MAX;

    uint64_t address;
    int64_t immediate;
    uint64_t registers;  // As `registers_of` gives them.
    Code trial;          // A copy that can run on other values. See trial.h.
    ZydisMnemonic mnemonic;
    Rule rule;
    Shape shape;
    Flags flags_read;
    Flags flags_written;
    Flags flags_fixed;  // Those of them that it sets, clears or leaves meaningless.
    uint8_t condition;
    uint8_t mask;  // The number of its mask register, or 0.
    uint8_t selector;
    uint8_t index;
    uint8_t index_bytes;
    uint8_t element_bytes;  // These two describe the memory of the masked shapes.
    uint8_t element_count;
    uint8_t vector_bytes;
    uint8_t mask_bytes;  // That an instruction on mask registers works on.
    bool zeroes_unselected;
    bool broadcasts;
    bool keeps_upper_lanes;  // It is SSE.
    bool repeats_while_equal;
    bool may_scan_past;  // See wire::ImageChecks.
    uint8_t operand_count;
    uint8_t access_count;
    std::array<Operand, 7> operands;  // Without the mask register, rsp as a stack, and the flags.
    std::array<Access, 3> accesses;
    Mem computed;  // By LEA.

    std::span<const Operand> all_operands() const { return {operands.data(), operand_count}; }
    std::span<const Access> all_accesses() const { return {accesses.data(), access_count}; }
};

// Inside a DecoderScope, and with its operands decoded.
Step describe_step(const Instruction& instruction);
const Step& add_step(const Draft& draft, uint32_t index);

// A vector access in a search of text, in code that has string routines which are no hooks.
bool is_unnamed_search(const Draft& draft, uint32_t index);

// No test in line can cover it.
bool always_needs_step(const Instruction& instruction);

}  // namespace sonde::translator
