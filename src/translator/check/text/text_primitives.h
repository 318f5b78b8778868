// Moves and searches the program's bytes with SSE2, for text_routines.h alone: these change vector
// registers. A search may read bytes that it does not need, but only in a page that it does need.
// `Unit` is char or wchar_t, and sizes count those.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sonde::translator {

inline constexpr size_t unlimited = SIZE_MAX;

// Faults now if writing there would, and changes nothing.
void probe_for_writing(void* start, size_t bytes);

// If the two overlap, a fault comes before any change.
void move_bytes(void* to, const void* from, size_t bytes);
void fill_units(char* to, char value, size_t size);
void fill_units(wchar_t* to, wchar_t value, size_t size);

// These give an index, or `limit` if there is none.
template <class Unit>
size_t find_unit(const Unit* text, Unit value, size_t limit);
template <class Unit>
size_t find_unit_or_end(const Unit* text, Unit value);
template <class Unit>
size_t find_last_unit(const Unit* text, Unit value, size_t limit);
template <class Unit>
size_t find_difference(const Unit* left, const Unit* right, size_t limit);
template <class Unit>
size_t find_difference_or_end(const Unit* left, const Unit* right, size_t limit);

// The length of the start of `text` whose letters are all in the set, or all outside it.
size_t span_of_set(const char* text, const char* set, size_t set_size, bool is_inside);

// Where the part first stands in the text, or else where the text ends. It takes linear time.
size_t find_part_or_end(const char* text, const char* part, size_t part_size);

}  // namespace sonde::translator
