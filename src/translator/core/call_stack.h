// Keeps a thread's frames in step with the program where calls and returns do not pair up:
// exceptions, longjmp, signals and coroutines. Callers hold the translator's lock.
#pragma once

#include "translator/core/edges.h"
#include "translator/core/thread.h"

namespace sonde::translator {

// In all of these the program's registers and pc are already those at the target.
void start_stack(Thread& thread);
void take_edge(Thread& thread, const Edge& edge);
// `site` is 0 for a return.
void follow_leap(Thread& thread, uint64_t site);
void enter_signal_handler(Thread& thread, uint64_t interrupted_pc, uint64_t interrupted_stack,
                          uint64_t restorer);

// Sends the returns of all open calls through the dispatcher. It needs no lock.
void forget_continuations(Thread& thread);

}  // namespace sonde::translator
