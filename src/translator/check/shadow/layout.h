// Where the shadows and the heap lie. Both shadows are found from an address by arithmetic alone.
//
//     0x0000'0000'0000  programs that are not position independent
//     0x0000'7fff'8000  the hints of those
//     0x0000'8fff'7000  a gap: it would hold the hints of the hints
//     0x0200'8fff'7000  the hints of all that follows
//     0x1000'7fff'8000  the value shadow, if definedness is tracked: an address with bit 46 flipped
//     0x5001'0000'0000  the break
//     0x6800'0000'0000  the heap
//     0x6c00'0000'0000  libraries, mappings and stacks
#pragma once

#include <cstdint>

namespace sonde::translator {

// The largest displacement that is a multiple of 8 pages.
inline constexpr uint64_t hints_start = 0x7fff'8000;
inline constexpr uint64_t addresses_end = uint64_t{1} << 47;

// One bit for each byte.
constexpr uint64_t hint_address(uint64_t address) { return (address >> 3) + hints_start; }

inline constexpr uint64_t hints_end = hint_address(addresses_end);
inline constexpr uint64_t gap_start = hint_address(hints_start);
inline constexpr uint64_t gap_end = hint_address(hints_end);

inline constexpr uint8_t value_bit = 46;

// One byte for each byte.
constexpr uint64_t value_address(uint64_t address) {
    return address ^ uint64_t { 1 } << value_bit;
}

inline constexpr uint64_t low_values_end = value_address(gap_end);
inline constexpr uint64_t values_end = value_address(hints_end);

inline constexpr uint64_t heap_start = 0x6800'0000'0000;
inline constexpr uint64_t heap_bytes = uint64_t{4} << 40;
inline constexpr uint64_t lowest_high_address = heap_start + heap_bytes;

constexpr bool is_in_heap(uint64_t address) { return address - heap_start < heap_bytes; }

constexpr bool has_hints(uint64_t start, uint64_t size) {
    return start >= hints_end ? start < addresses_end && size <= addresses_end - start
                              : start < hints_start && size <= hints_start - start;
}

constexpr bool has_values(uint64_t start, uint64_t size) {
    return start >= values_end ? start < addresses_end && size <= addresses_end - start
                               : start < gap_end && size <= gap_end - start;
}

}  // namespace sonde::translator
