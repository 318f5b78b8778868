// The field numbers of pprof's profile.proto, which Sonde both reads and writes. A name, a unit or
// any other text is an index into the profile's strings.
#pragma once

#include <cstdint>
#include <string_view>

namespace sonde::base::pprof {

// A comment that Sonde writes, and knows when it reads it.
inline constexpr std::string_view incomplete_comment = "The profile is incomplete.";

enum class Profile : uint32_t {
    sample_type = 1,
    sample = 2,
    mapping = 3,
    location = 4,
    function = 5,
    string = 6,
    time_nanos = 9,
    duration_nanos = 10,
    period_type = 11,
    period = 12,
    comment = 13,
    default_sample_type = 14,
};
enum class ValueType : uint32_t { type = 1, unit = 2 };
enum class Sample : uint32_t { location_id = 1, value = 2, label = 3 };
enum class Label : uint32_t { key = 1, text = 2, number = 3 };
enum class Mapping : uint32_t {
    id = 1,
    start = 2,
    limit = 3,
    file_offset = 4,
    path = 5,
    build_id = 6,
    has_functions = 7,
    has_files = 8,
    has_lines = 9,
    has_inlined_frames = 10,
};
enum class Location : uint32_t { id = 1, mapping_id = 2, address = 3, line = 4 };
enum class Line : uint32_t { function_id = 1, line = 2 };
enum class Function : uint32_t { id = 1, name = 2, system_name = 3, file = 4, start_line = 5 };

}  // namespace sonde::base::pprof
