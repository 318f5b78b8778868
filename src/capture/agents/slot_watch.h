// Looks for slots that were overwritten, and above all for a thread that would wait for ever.
#pragma once

#include <map>

#include "capture/shared_damage.h"
#include "wire/session.h"

namespace sonde::capture {

class SlotWatch {
public:
    // To be called now and then, with the rings read in between.
    void look(wire::Control& control, SharedDamage& damage);

private:
    struct Waiter {
        uint64_t tail = 0;
        int looks = 0;  // In a row, with this tail.
    };

    uint32_t most_used_ = 0;
    std::map<uint32_t, Waiter> waiters_;  // By slot.
};

}  // namespace sonde::capture
