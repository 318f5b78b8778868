// Which bytes the program may touch, and which of their bits it has given a value. None of these
// takes a lock, or minds addresses that are unmapped or impossible.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

// These give the address of the first such byte, or `start + size`. The first does not know of
// unmapped memory.
uint64_t first_unaddressable(Thread& thread, uint64_t start, uint64_t size);
uint64_t first_unmapped(uint64_t start, uint64_t size);
// A byte that is not addressable does not count as undefined.
uint64_t first_undefined(Thread& thread, uint64_t start, uint64_t size);

// For the program's own requests. The thread is outside the cache.
void forbid(uint64_t start, uint64_t size);
void allow_undefined(uint64_t start, uint64_t size, wire::Origin origin);
void allow_defined(uint64_t start, uint64_t size);

// These change only addressable bytes, and do nothing unless definedness is tracked. The last
// allows overlap.
void define(Thread& thread, uint64_t start, uint64_t size);
void copy_definedness(Thread& thread, uint64_t to, uint64_t from, uint64_t size);

// Of an addressable byte. A set bit is undefined.
uint8_t undefined_bits(uint64_t address);
void set_undefined_bits(uint64_t address, uint8_t bits);

wire::Origin origin_at(uint64_t address);

}  // namespace sonde::translator
