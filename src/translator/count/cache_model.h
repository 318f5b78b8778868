// --cache: an instruction cache and a data cache above a shared last level, each with true LRU.
// Every thread has all three to itself.
//
// Most accesses are to the most recent line of their set, and change nothing. Generated code tests
// for that, and calls the model for the rest.
#pragma once

#include "translator/count/block_counters.h"

namespace sonde::translator {

enum class AccessKind : uint8_t { fetch, read, write };

void start_cache_model(Assembler& code);

// Adds the counters of an access's two misses, and returns the first.
uint32_t add_miss_counters(BlockCounters& counters, uint32_t instruction, AccessKind kind);

// For the fetch of the instruction and, unless it repeats, its accesses.
void write_cache_checks(Draft& draft, uint32_t index, BlockCounters& counters);

void simulate_access(Thread& thread, AccessKind kind, uint64_t address, uint32_t size,
                     uint32_t counter);

}  // namespace sonde::translator
