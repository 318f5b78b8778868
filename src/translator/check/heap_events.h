// Counts what is allocated and freed. For a heap profile, it also tells the recorder of each event.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

// Fills in the event's instructions and thread.
void note_heap_event(Thread& thread, wire::HeapEventMessage event);

// Moves those that the thread has run into the image's sum, and returns that.
uint64_t add_up_instructions(Thread& thread);

}  // namespace sonde::translator
