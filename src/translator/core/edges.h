// What a transfer to a known target means for the stack of calls, and the code that makes it.
#pragma once

#include "translator/core/cache.h"

namespace sonde::translator {

struct Edge {
    enum class Kind : uint8_t {
        within,  // A function.
        call,
        tail_call,
        side_entry,  // Like a tail call, but into the middle of the function.
        leap,        // Only the stack pointer can tell.
    };

    Kind kind;
    Transfer transfer;
    uint64_t target;
    Function callee;  // Its entry is the target where the recorder knows none.
};

// A jump there starts a stack, since the loader's work is over.
void set_program_entry(uint64_t address);

Edge classify(const Transfer& transfer, uint64_t target);

// All registers are the program's, and a call has pushed its return address.
void write_edge(const Edge& edge, Variant variant, uint32_t carried, bool keeps_flags);

// The target is in slot::pc, and rax and the flags are in their slots.
void write_site(const Transfer& transfer, Variant variant);
// Lets the site go to that target without leaving the cache, if there is room.
void add_target(Site& site, const Edge& edge);

}  // namespace sonde::translator
