// The value shadow: a set bit stands for a bit of the program's memory that is undefined. What it
// holds for a byte that is not addressable means nothing. All of these do nothing unless
// definedness is tracked.
#pragma once

#include "translator/check/shadow/layout.h"
#include "translator/check/state.h"

namespace sonde::translator {

inline uint8_t* values_at(uint64_t address) {
    return reinterpret_cast<uint8_t*>(value_address(address));
}

// A wire::Origin in 32 bits. 0 is unknown.
using OriginTag = uint32_t;

constexpr OriginTag tag_of(wire::Origin origin) {
    return origin.stack << 2 | static_cast<uint32_t>(origin.kind);
}

constexpr wire::Origin origin_of(OriginTag tag) {
    return {wire::Origin::Kind{static_cast<uint8_t>(tag & 3)}, tag >> 2};
}

void start_values();

void undefine(uint64_t start, uint64_t size, OriginTag origin);
// Both make it defined. The second is for memory that is new or given up, and frees its shadow.
void reset_values(uint64_t start, uint64_t size);
void discard_values(uint64_t start, uint64_t size);
void copy_values(uint64_t to, uint64_t from, uint64_t size);

// Origins are kept for every 4 bytes, and mean something only where a bit is undefined.
OriginTag tag_at(uint64_t address);
void set_tags(uint64_t start, uint64_t size, OriginTag origin);

Lock& origins_lock();

}  // namespace sonde::translator
