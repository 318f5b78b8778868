// Moments on the clocks that other tools have.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "profile/run.h"

namespace sonde::analysis {

// "1.20 s", "4.10 kB allocated and freed" or "12.5 M instructions".
std::string describe_moment(profile::Clock clock, profile::Time time);

// "1.5s" or, for Massif's clocks, a count: "1500", "1.5k", "2M", "3G", with or without "i" or "B".
std::optional<profile::Time> parse_moment(profile::Clock clock, std::string_view text);

// As Massif names it: "ms", "i" or "B".
std::string_view unit_of(profile::Clock clock);
// A moment in that unit, rounded down.
int64_t in_unit(profile::Clock clock, profile::Time time);

}  // namespace sonde::analysis
