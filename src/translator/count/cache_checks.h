// The code that feeds the cache model.
#pragma once

#include "translator/count/block_counters.h"

namespace sonde::translator {

void start_cache_checks(Assembler& code);

// For the fetch of the instruction and, unless it repeats, its accesses.
void write_cache_checks(Draft& draft, uint32_t index, BlockCounters& counters);

}  // namespace sonde::translator
