// The names and values by which Pyroscope finds a profile.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace sonde::push {

using Labels = std::map<std::string, std::string>;

inline constexpr const char* service_label = "service_name";  // Pyroscope demands it.
inline constexpr const char* piece_label = "sonde_piece";

// From KEY=VALUE. Throws base::Error for what a server with the default limits would refuse.
Labels parse_labels(const std::vector<std::string>& words);

// Adds the service's and the host's names where they were not given, and drops empty values.
Labels complete_labels(Labels labels, const profile::Profile& profile);

}  // namespace sonde::push
