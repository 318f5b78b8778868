// Counts the program's faults, and tells the recorder of each the first time.
#pragma once

#include <optional>
#include <string_view>

#include "translator/check/state.h"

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
void report(Thread& thread, const Finding& finding);

// For routines that the translator runs in the program's place. Each reports the first bad byte, as
// an access of `unit` bytes, and returns whether there was none.
bool check_read(Thread& thread, uint64_t start, uint64_t size, uint32_t unit = 1);
bool check_write(Thread& thread, uint64_t start, uint64_t size, uint32_t unit = 1);
// A read of bytes that decide what the routine does, so they must be defined too.
bool check_decisive_read(Thread& thread, uint64_t start, uint64_t size, uint32_t unit = 1);

// A register that holds an argument. `size` counts its low bytes.
bool is_defined(Thread& thread, Reg reg, uint32_t size = 8);
wire::Origin origin_of(Thread& thread, Reg reg);

// A fork's child reports for itself.
void forget_errors();

extern Lock errors_lock;

}  // namespace sonde::translator
