// Sums of figures from files, which can hold anything: one that overflows wraps, which is defined.
#pragma once

#include <cstdint>

#include "profile/run.h"

namespace sonde::formats {

template <class Number>
Number wrapping_sum(Number a, Number b) {
    return static_cast<Number>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

template <class Number>
Number wrapping_difference(Number a, Number b) {
    return static_cast<Number>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}

// Calls `visit` with each member of a Usage that counts from the start of its process.
void for_each_usage_total(auto visit) {
    using profile::Usage;
    const auto each = [&](auto... totals) { (visit(totals), ...); };
    each(&Usage::user_time, &Usage::system_time, &Usage::minor_faults, &Usage::major_faults,
         &Usage::voluntary_switches, &Usage::involuntary_switches, &Usage::bytes_read,
         &Usage::bytes_written, &Usage::read_calls, &Usage::write_calls);
}

}  // namespace sonde::formats
