// One event's count in one run, from a counter's reading or from the kernel's accounts.
#pragma once

#include <cstdint>
#include <optional>

#include "capture/sampling/event_traits.h"
#include "capture/stat/accounts.h"

namespace sonde::capture {

// What a perf event reads as. The times advance only while a counted thread is on a CPU.
struct CounterReading {
    uint64_t value = 0;
    uint64_t time_enabled = 0;
    uint64_t time_running = 0;  // Less, where events take turns on the hardware.
};

struct EventCount {
    enum class State : uint8_t { counted, not_counted, unsupported, refused };

    State state = State::counted;
    double value = 0;  // Only if it was counted.
    double running_share = 1;
    bool is_user_only = false;  // More was asked for.
    bool is_from_accounts = false;
    bool is_lower_bound = false;
};

// Extends a reading to all the time for which it was enabled.
EventCount scale_reading(const CounterReading& reading);

// How much of a command its counters saw. The kernel takes them off a process that runs a
// set-user-ID program, or one that it may not read, and gives no sign of it.
enum class Coverage : uint8_t { whole, part, none };

// From the counts of faults:u and task-clock.
Coverage judge_coverage(const EventCount& user_faults, const EventCount& cpu_time,
                        const Account& account);

// Empty if the accounts do not have that event.
std::optional<EventCount> count_from_accounts(const EventKind& event,
                                              const AccountStatement& statement);

}  // namespace sonde::capture
