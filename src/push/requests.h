// From one period's profile to the messages that carry it to Pyroscope.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "push/labels.h"

namespace sonde::push {

// A push.v1.PushRequest for each of the CPU, wall-clock and heap profiles that has anything in it,
// or several for one that is too large. Each has one series, since a server may take a part of a
// request and fail on the rest. The same profile always gives the same bytes.
std::vector<std::string> make_requests(const profile::Profile& profile, const Labels& labels,
                                       int64_t start_unix_ns);

// When the profile's own period began, or 0 if it does not say.
int64_t start_of_period(const profile::Profile& profile);

}  // namespace sonde::push
