#pragma once

#include <cstdint>
#include <ctime>

#include "profile/ids.h"

namespace sonde::capture {

inline constexpr profile::Time millisecond = 1'000'000;
inline constexpr profile::Time second = 1000 * millisecond;

inline int64_t read_clock(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * second + time.tv_nsec;
}

inline timespec as_timespec(profile::Time length) { return {length / second, length % second}; }

// Time since the recording began.
class Clock {
public:
    profile::Time now() const { return from_monotonic(read_clock(CLOCK_MONOTONIC)); }
    profile::Time from_monotonic(int64_t time) const { return time - origin_; }
    int64_t to_unix(profile::Time time) const { return unix_origin_ + time; }

private:
    int64_t origin_ = read_clock(CLOCK_MONOTONIC);
    int64_t unix_origin_ = read_clock(CLOCK_REALTIME);
};

}  // namespace sonde::capture
