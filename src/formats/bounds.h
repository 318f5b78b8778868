// A file can hold any number, but views add and subtract in 64 bits. Within these bounds, which no
// real run comes near, their totals are right.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "profile/profile.h"

namespace sonde::formats {

inline constexpr uint64_t largest_total = 9'200'000'000'000'000'000;  // Of a metric's values.
inline constexpr uint64_t largest_amount = uint64_t{1}
                                           << 62;  // Of bytes, blocks, calls or errors, in all.
inline constexpr uint64_t latest_time = uint64_t{1} << 61;     // 73 years.
inline constexpr uint64_t largest_figure = uint64_t{1} << 56;  // Of a process at one moment.

// Sets to 0 each number that is past its bound, or that would take a total past one. Returns a
// clause about the first, if there are any. The profile's ids must be valid.
std::optional<std::string> drop_excesses(profile::Profile& profile);

}  // namespace sonde::formats
