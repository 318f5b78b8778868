// Checks what the program passes to the kernel, and notes what the kernel writes.
#pragma once

#include "translator/kernel/system_calls.h"

namespace sonde::translator {

void check_system_call(Thread& thread, const SystemCall& call);
// Also for a call that failed, but not for one that will be restarted.
void note_system_call(Thread& thread, const SystemCall& call, long result);

}  // namespace sonde::translator
