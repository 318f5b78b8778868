// Writes the tool's part of a block.
#pragma once

#include "translator/check/code/probe_code.h"

namespace sonde::translator {

class BlockChecks {
public:
    void write_routines(Assembler& code);

    void begin(const Draft& draft);
    uint16_t write_before(const Draft& draft, uint32_t index);
    void write_after(const Draft& draft, uint32_t index);
    // For a heap profile.
    static void count_instructions(const Draft& draft, uint32_t count);

private:
    void write_tests(Checkpoint& point, const Draft& draft, uint32_t index);
    void write_probes(Checkpoint& point, uint32_t index, Probe::Kind first, Probe::Kind last);

    ProbePlan plan_{};
    ShadowPointer pointer_;
    uint64_t has_probes_ = 0;  // A set of instructions.
    bool has_left_ = false;    // For the careful variant, so the rest of the block never runs.
    Code step_routine_ = nullptr;
    Code hook_routine_ = nullptr;
};

}  // namespace sonde::translator
