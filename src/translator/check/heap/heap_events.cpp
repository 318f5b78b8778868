#include "translator/check/heap/heap_events.h"

#include <utility>

#include "translator/core/session.h"

namespace sonde::translator {

uint64_t add_up_instructions(Thread& thread) {
    return image_checks().instructions += std::exchange(checking_of(thread).instructions, 0);
}

void send_heap_event(Thread& thread, wire::HeapEventMessage event) {
    event.instructions = add_up_instructions(thread);
    event.thread_area = thread.area_index;
    send(wire::MessageKind::heap_event, {bytes_of(event)});
}

}  // namespace sonde::translator
