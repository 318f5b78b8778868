// Counts what is allocated and freed. For a heap profile, it also tells the recorder of each event.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

// Fills in the event's instructions and thread.
void send_heap_event(Thread& thread, wire::HeapEventMessage event);

inline void note_heap_event(Thread& thread, const wire::HeapEventMessage& event) {
    wire::HeapTotals& totals = checking_of(thread).totals;
    totals.allocations += event.allocated != 0 ? 1 : 0;
    totals.allocated_bytes += event.size;
    totals.frees += event.freed != 0 ? 1 : 0;
    if (profiles_heap()) send_heap_event(thread, event);
}

// Takes back the count of a free whose block is another process's.
inline void note_inherited_free(Thread& thread) {
    if (!checking.reports_inherited_blocks) --checking_of(thread).totals.frees;
}

// Moves those that the thread has run into the image's sum, and returns that.
uint64_t add_up_instructions(Thread& thread);

}  // namespace sonde::translator
