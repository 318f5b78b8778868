#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "cli/check/choices.h"

namespace sonde::cli {

// By the names of the metrics that were measured.
using EventTotals = std::map<std::string, int64_t, std::less<>>;

// The lines that Callgrind or Cachegrind ends with, without the last one's ending.
std::string grind_summary(Tool tool, const EventTotals& totals);

}  // namespace sonde::cli
