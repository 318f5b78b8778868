// The tool's part of one instruction, while it is being written.
//
// A block has two variants. The fast one makes tests that are cheap and sometimes too strict, for
// several instructions at once, and if one fails it leaves for the careful variant. That one tests
// each instruction by itself, and hands it to C++ if it fails. Both lead on to fast blocks.
#pragma once

#include "translator/check/shadow/layout.h"
#include "translator/core/draft.h"

namespace sonde::translator {

inline constexpr Variant fast_variant = 0;
inline constexpr Variant careful_variant = 1;

// Tests may fault, on a pointer that is wild or less aligned than they assumed. The instruction is
// then translated again with less daring.
enum class Daring : uint8_t { assumes_alignment, assumes_shadow, none };

Daring daring_at(uint64_t address);
void lower_daring(uint64_t address);

// Place::note. The flags are then in their slot wherever the tool's part can fault.
inline constexpr uint16_t has_saved_flags = 1;

class Checkpoint {
public:
    Checkpoint(const Draft& draft, uint32_t index, Flags live);

    Assembler& code() const { return cache.hot; }
    // Both registers are free. What `kept` holds may be used again by later instructions.
    Reg kept() const { return draft_.spares[0]; }
    Reg spare() const { return draft_.spares[1]; }
    Daring daring() const { return daring_; }

    // Whether code should avoid changing the flags by using BMI2. If not, they are now free.
    bool spares_flags();
    void free_flags();
    void restore_flags();
    bool are_flags_saved() const { return is_saved_; }

    // Jumps to what follows a failed test, from hot or cold code.
    void fail_if(Assembler& code, Condition condition);
    void fail();
    // Ends the tests. In the careful variant, C++ comes back to here.
    void end_tests(Code step_routine);

    uint16_t note() const { return was_saved_ ? has_saved_flags : 0; }

private:
    const Draft& draft_;
    uint32_t index_;
    Daring daring_;
    bool are_live_;
    bool is_saved_ = false;
    bool was_saved_ = false;
    Code last_failure_ = nullptr;  // Each of these jumps is aimed at the one before, until the end.
};

}  // namespace sonde::translator
