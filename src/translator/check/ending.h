// The end of a process: its libraries free what they keep for themselves, and the heap is scanned.
#pragma once

#include <optional>

#include "translator/kernel/system_calls.h"

namespace sonde::translator {

// At the entry of `exit`. The frames below it hold only stale pointers.
void note_exit_call(Thread& thread);

// For every system call. They give a result where the program must first run something else.
std::optional<long> resume_ending(Thread& thread);
std::optional<long> prepare_to_end(Thread& thread, const SystemCall& call);

}  // namespace sonde::translator
