// What no real file comes near. A file past one of these is refused. docs/formats.md states them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sonde::formats {

inline constexpr size_t longest_line = 64'000'000;
inline constexpr size_t deepest_stack = 1'000'000;
inline constexpr size_t most_metrics = 4000;  // Some views take time by the square of this.
// A compressed file may grow to the larger of this size and this multiple of its own.
inline constexpr uint64_t free_expansion = 1'000'000'000;
inline constexpr uint64_t highest_expansion_ratio = 500;

}  // namespace sonde::formats
