// --branches. A conditional branch has one of 16,384 two-bit counters, chosen by the low 7 bits of
// its address and the last 7 outcomes. An indirect one is predicted to go where the last one with
// the same low 9 bits went. Every thread has its own predictors.
#pragma once

#include "translator/count/block_counters.h"

namespace sonde::translator {

void start_branch_model(Assembler& code);

void write_conditional_check(Draft& draft, uint32_t index, bool is_taken, BlockCounters& counters);
void write_indirect_check(Draft& draft, uint32_t index, BlockCounters& counters);

}  // namespace sonde::translator
