// The program's functions that the translator runs in its own way, or watches.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

void start_hooks();

// The first takes the recorder's answer for new code, with the translator's lock held.
void note_hooks(uint64_t start, uint64_t end);
void forget_hooks(uint64_t start, uint64_t end);

// With the translator's lock held. The hook for a resolver's result is not a resolver.
const wire::Hook* find_hook(uint64_t address);
bool may_scan_past_blocks(uint64_t address);

// Of the first such function that was loaded, or 0. The leaves `errno_location` and
// `ctype_tolower_loc` can be called as they are.
uint64_t address_of_hook(wire::Hooked function);

// Ends the routine that runs for a hook. The program goes on at `pc`, as after a jump.
[[noreturn]] void leave_hook_for(Thread& thread, uint64_t pc);
[[noreturn]] void run_original(Thread& thread);

}  // namespace sonde::translator
