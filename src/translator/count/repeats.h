// A string instruction with REP runs natively. Its iterations are worked out afterwards from its
// registers, and each counts as an instruction with its accesses.
#pragma once

#include "translator/count/block_counters.h"

namespace sonde::translator {

void start_repeats(Assembler& code);

void write_before_repeat(Draft& draft, uint32_t index, BlockCounters& counters);
void write_after_repeat(Draft& draft, uint32_t index);

// For one that a signal has stopped.
void count_cut_repeat(Thread& thread);

}  // namespace sonde::translator
