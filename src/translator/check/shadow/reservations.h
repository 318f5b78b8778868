// The addresses of layout.h, and what the program's own mappings do to them.
#pragma once

#include <optional>

#include "translator/check/state.h"
#include "translator/kernel/system_calls.h"

namespace sonde::translator {

// Ends the process with the reason if it cannot.
void reserve_shadows();
wire::AddressRange shadow_addresses();

// The program has nothing there, although Sonde may.
bool is_reserved(uint64_t address);

// Gives an error for a fixed mapping that would replace shadow in use.
std::optional<long> prepare_for_mapping(const SystemCall& call);
// New and removed memory starts again as addressable and defined.
void note_mapping_call(const SystemCall& call, long result);

}  // namespace sonde::translator
