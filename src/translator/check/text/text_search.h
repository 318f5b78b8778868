// Crochemore and Perrin's two-way string matching (Journal of the ACM 38, 1991), which takes linear
// time and no memory.
#pragma once

#include <cstddef>

namespace sonde::translator {

// Where the part first stands in the text, or else where the text ends. The part is not empty.
size_t search_in_two_ways(const char* text, const char* part, size_t part_size);

}  // namespace sonde::translator
