// Counts the program's faults, and tells the recorder of each the first time.
#pragma once

#include <optional>
#include <string_view>

#include "translator/check/shadow/hints.h"
#include "translator/check/shadow/register_shadow.h"

namespace sonde::translator {

// wire::Fault says what each field holds.
struct Finding {
    wire::Fault fault;
    uint64_t address = 0;
    uint64_t size = 0;
    uint64_t other = 0;
    std::string_view text = {};
    wire::Origin origin = {};
    const wire::Whereabouts* whereabouts = nullptr;  // Found from the address if it is null.
};

// The fault is at `current_stack`. The caller holds no lock.
[[gnu::cold]] void report(Thread& thread, const Finding& finding);

// For routines that the translator runs in the program's place. Each reports the first bad byte, as
// an access of `unit` bytes, and returns whether there was none.
bool check_range(Thread& thread, wire::Fault fault, uint64_t start, uint64_t size, uint32_t unit);
bool check_defined(Thread& thread, uint64_t start, uint64_t size);

inline bool check_read(Thread& thread, uint64_t start, uint64_t size, uint32_t unit = 1) {
    return is_plainly_addressable(start, size) ||
           check_range(thread, wire::Fault::invalid_read, start, size, unit);
}

inline bool check_write(Thread& thread, uint64_t start, uint64_t size, uint32_t unit = 1) {
    return is_plainly_addressable(start, size) ||
           check_range(thread, wire::Fault::invalid_write, start, size, unit);
}

// A read of bytes that decide what the routine does, so they must be defined too.
inline bool check_decisive_read(Thread& thread, uint64_t start, uint64_t size, uint32_t unit = 1) {
    return check_read(thread, start, size, unit) &&
           (!tracks_definedness() || check_defined(thread, start, size));
}

// A register that holds an argument. `size` counts its low bytes.
inline bool is_defined(Thread& thread, Reg reg, uint32_t size = 8) {
    return (shadow_of(thread).general[number_of(reg)] & low_bits(8 * size)) == 0;
}

wire::Origin origin_of(Thread& thread, Reg reg);

// A fork's child reports for itself.
void forget_errors();

extern Lock errors_lock;

}  // namespace sonde::translator
