#pragma once

#include <sys/types.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "unwind/machine.h"

namespace sonde::capture {

inline constexpr int futex_lock_pi_2 = 13;  // FUTEX_LOCK_PI2, which older headers lack.

// A thread that is not running, as /proc/PID/task/TID/syscall gives it.
struct Wait {
    long call = -1;  // Negative outside a system call.
    std::array<uint64_t, 6> arguments{};
    uint64_t sp = 0;
    uint64_t pc = 0;

    bool is_among(std::initializer_list<long> calls) const {
        return std::ranges::count(calls, call) != 0;
    }
    // Only sp and pc, which are enough for most stacks.
    unwind::Registers registers() const;
    bool operator==(const Wait&) const = default;
};

// The line is "NUMBER ARGUMENT... SP PC". Empty for a thread that is running or ready to, or has
// gone.
std::optional<Wait> parse_wait(const char* line);

// After a stop, a timed wait goes on as restart_syscall. This gives the original call, if it has
// seen the thread in it before.
std::optional<Wait> read_wait(pid_t tid);

// Such as "[lock]", "[I/O]" or "[sleep]".
std::string_view reason_for(const Wait& wait);

}  // namespace sonde::capture
