// Stops the process's threads, and shows the recorder the heap, so that it can look for leaks.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

// Fills in the rest of the message. The answer is in the thread's area afterwards. The thread is
// outside the cache, and holds no lock.
void scan_for_leaks(Thread& thread, wire::ScanMessage message);

// For a thread that ends, with the translator's lock.
void keep_totals_of(Thread& thread);
// For the one thread of a fork, which then counts from 0.
void forget_totals(Thread& thread);

}  // namespace sonde::translator
