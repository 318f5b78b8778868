// Does for the program what the kernel does when it delivers a signal, and when a handler returns.
#pragma once

#include "translator/kernel/system_calls.h"

namespace sonde::translator {

void deliver_held_signal(Thread& thread);
long return_from_signal(Thread& thread);

// Holds the fault that fetching an instruction at Thread::pc would raise.
void raise_fetch_fault(Thread& thread);

// False if a signal is held, which must be delivered first. `mask` gets the program's.
bool block_signals(Thread& thread, SignalSet& mask);
void restore_signals(Thread& thread, SignalSet mask);

long change_signal_mask(Thread& thread, const SystemCall& call);
// Before an exec, and after one that has failed or has started the translator.
void show_blocked_faults(Thread& thread);
void hide_blocked_faults(Thread& thread);

// Stops the process as SIGSTOP does, with the program's own registers in this thread.
[[noreturn]] void stop_natively(Thread& thread);
// Holds the fault that the program would get for an access where nothing is mapped.
void raise_access_fault(Thread& thread, uint64_t address);

// For calls that wait under another mask. The argument of that index points to it, or if it is the
// last of all, to a pointer to it.
long wait_with_mask(Thread& thread, const SystemCall& call, size_t index);

}  // namespace sonde::translator
