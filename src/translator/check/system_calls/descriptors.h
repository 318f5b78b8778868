// For --track-fds: where each descriptor was opened and closed.
#pragma once

#include "translator/check/state.h"
#include "translator/kernel/system_calls.h"

namespace sonde::translator {

// Before a call and after it. Closing is noted before, as another thread can get the number at
// once.
void note_closing(Thread& thread, const SystemCall& call);
void note_descriptors(Thread& thread, const SystemCall& call, long result);

// For an argument of a call that failed with EBADF.
void check_refused_descriptor(Thread& thread, const SystemCall& call, int number);

// Adds those that are open. All threads stand still.
void list_descriptors(Table<wire::OpenDescriptor>& descriptors);

extern Lock descriptors_lock;

}  // namespace sonde::translator
