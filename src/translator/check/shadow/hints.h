// One bit for each byte of the program's memory, which translated code tests before an access. A
// clear bit lets the access pass. A set one is only a hint that the byte may be out of bounds:
// `first_unaddressable` then asks the heap, the stack pointer and the program's own bans, and
// clears a hint that none of them supports. So stacks can be marked carelessly, and nothing false
// is reported.
#pragma once

#include <algorithm>
#include <cstring>

#include "translator/check/shadow/layout.h"
#include "translator/check/shadow/reservations.h"
#include "translator/check/state.h"

namespace sonde::translator {

inline uint8_t* hints_at(uint64_t address) {
    return reinterpret_cast<uint8_t*>(hint_address(address));
}

// True for most short ranges that are addressable.
inline bool is_plainly_addressable(uint64_t start, uint64_t size) {
    if (size > 56 || start >= addresses_end - 64 || start - hints_start < shadow_bytes)
        return false;
    uint64_t bits = 0;
    std::memcpy(&bits, hints_at(start), sizeof bits);
    return (bits >> start % 8 & ((uint64_t{1} << size) - 1)) == 0;
}

// Whole bytes of hints are written plainly, and parts of one atomically.
void set_hints(uint64_t start, uint64_t size);
void clear_hints(uint64_t start, uint64_t size, bool is_in_use = false);

// For the heap's blocks, which start at a multiple of 16 and share no hints with their neighbours.
inline void fill_block_hints(uint64_t start, uint64_t size, uint16_t bits) {
    uint8_t* hints = hints_at(start);
    for (; size >= 64; size -= 64, hints += 8) {
        const uint64_t word = bits * 0x0001'0001'0001'0001;
        std::memcpy(hints, &word, 8);
        asm volatile("");  // Or the compiler would call memset.
    }
    uint64_t word = 0;
    for (; size > 0; size -= std::min<uint64_t>(size, 16), hints += 2) {
        word = bits | (size < 16 ? 0xffffU << size : 0);
        std::memcpy(hints, &word, 2);
    }
}

// Takes back what `forbid` did there.
void lift_bans(uint64_t start, uint64_t size);
// For a thread whose stack has shrunk since it forbade a part of it.
void lift_stack_bans(Thread& thread);

// The program has forbidden memory outside the heap, so globals and locals must be checked too.
inline bool has_bans_outside_heap = false;
inline bool has_bans = false;

Lock& bans_lock();

}  // namespace sonde::translator
