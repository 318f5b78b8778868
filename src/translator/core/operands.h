// Keeps the meaning of operands that depend on where an instruction lies, or on gs.
#pragma once

#include "translator/x86/instruction.h"

namespace sonde::translator {

// False for the few uses of gs that are not emulated.
bool can_copy(const Instruction& instruction);

// Returns the register that is in its slot while the copy runs, if any.
Reg write_copy(Assembler& code, Instruction& instruction, RegisterSet borrowed);

// A copy whose memory operand, if it has one, is that fixed one in the thread's memory.
void write_copy_with_operand(Assembler& code, const Instruction& instruction, const Mem& operand);

// Loads the target of an indirect transfer into rax.
void write_target_load(Assembler& code, Instruction& instruction);

}  // namespace sonde::translator
