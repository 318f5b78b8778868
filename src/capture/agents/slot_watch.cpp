#include "capture/agents/slot_watch.h"

#include <algorithm>
#include <utility>

#include "capture/agents/session.h"

namespace sonde::capture {

void SlotWatch::look(wire::Control& control, SharedDamage& damage) {
    constexpr std::string_view part = "the table of threads";
    // A round serves every thread that waits, so one whose tail stays put has been lost sight of.
    constexpr int most_looks = 3;
    const uint32_t used = control.slots_used;
    if (used < most_used_ || used > wire::slot_count) return damage.note_fatal(part);
    most_used_ = used;

    // The count may have been lowered before it was ever seen. The lowest free slot is taken next,
    // or the lowest small one.
    const uint32_t end = std::min(used + wire::large_ring_count + 1, wire::slot_count);
    const std::map<uint32_t, Waiter> earlier = std::exchange(waiters_, {});
    for (uint32_t index = 0; index < end; ++index) {
        wire::Slot& slot = control.slots[index];
        if (slot.state > wire::SlotState::active) return damage.note_fatal(part);
        if (slot.is_waiting == 0) continue;
        Waiter now{slot.tail, 1};
        const auto before = earlier.find(index);
        if (before != earlier.end() && before->second.tail == now.tail) {
            now.looks += before->second.looks;
        }
        if (now.looks > most_looks) return damage.note_fatal(part);
        waiters_[index] = now;
        wake(slot);  // The flag can be stale. A thread that does wait sets it again.
    }
}

}  // namespace sonde::capture
