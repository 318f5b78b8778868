// The machine code of the tests.
#pragma once

#include "translator/check/code/probes.h"

namespace sonde::translator {

// Remembers, along one block, what the `kept` register holds: the value shadow of a register.
class ShadowPointer {
public:
    // The value shadow of that memory. It may use both registers.
    Mem locate(Checkpoint& point, const Mem& address);
    void note_effects(const Instruction& instruction);
    void forget() { is_known_ = false; }

private:
    bool is_known_ = false;
    Reg base_ = Reg::none;
    Segment segment_ = Segment::none;
    int64_t offset_ = 0;  // It is the shadow of base_ plus this.
};

void write_probe(Checkpoint& point, ShadowPointer& pointer, const Probe& probe);

// Fails if one of them has an undefined bit.
void write_register_test(Checkpoint& point, uint64_t registers);

}  // namespace sonde::translator
