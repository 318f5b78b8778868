#pragma once

#include <string>

#include "analysis/clock.h"
#include "render/text.h"

namespace sonde::render {

// As `format_time`, on any clock.
inline std::string format_moment(profile::Clock clock, profile::Time time) {
    return clock == profile::Clock::nanoseconds ? format_time(time)
                                                : analysis::describe_moment(clock, time);
}

}  // namespace sonde::render
