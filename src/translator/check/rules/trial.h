// The rule for instructions that move, select and combine bits: hundreds of them, with every form
// of mask, immediate and width. It lets the CPU decide. A copy of the instruction runs with each
// operand's undefined bits all 0 and all 1, in every combination, and the bits of the result that
// change are undefined. That is exact if no bit depends on two bits of one operand.
#pragma once

#include "translator/check/code/step.h"

namespace sonde::translator {

class Execution;

// Null if the step's rule needs none, or no copy can be made.
Code write_trial(Assembler& code, const Instruction& instruction, const Step& step);

void apply_bitwise_rule(Execution& run);

}  // namespace sonde::translator
