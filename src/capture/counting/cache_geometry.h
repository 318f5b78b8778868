// The shapes of the simulated caches.
#pragma once

#include <string>
#include <string_view>

#include "wire/counts.h"

namespace sonde::capture {

enum class CacheLevel : uint8_t { i1, d1, ll };

// "SIZE,WAYS,LINE", in bytes. Throws base::Error, naming the option, if no such cache can be had.
wire::CacheGeometry parse_geometry(CacheLevel level, std::string_view text);

// This CPU's, or the nearest to it that can be simulated.
wire::CacheGeometry own_geometry(CacheLevel level);

// Gives a cache of any shape a number of sets that is a power of two, by trading sets for ways.
wire::CacheGeometry nearest_geometry(CacheLevel level, uint64_t bytes, uint64_t ways,
                                     uint64_t line_bytes);

// As Cachegrind words it: "I1: 32768 B, 64 B, 8-way associative; D1: ...".
std::string describe_caches(const wire::CountSettings& settings);

}  // namespace sonde::capture
