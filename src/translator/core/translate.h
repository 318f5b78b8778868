#pragma once

#include "translator/core/draft.h"

namespace sonde::translator {

// Null if no instruction can be fetched there. It may flush the cache.
Block* translate(uint64_t address, Variant variant);

// For a tool's part of an instruction. The first leaves for another variant of that instruction.
// The second calls a routine from `write_service_routine`, and changes only borrowed registers.
void write_detour(Assembler& code, const Draft& draft, uint32_t index, Variant variant);
void write_service_call(Assembler& code, const Draft& draft, Code routine, uint64_t argument);

}  // namespace sonde::translator
