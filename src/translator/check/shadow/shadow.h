// Which bytes the program may touch, and which of their bits it has given a value. None of these
// minds addresses that are unmapped or impossible. hints.cpp has those about the first question,
// and values.cpp those about the second.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

// These give the address of the first such byte, or `start + size`. The first does not know of
// unmapped memory.
uint64_t first_unaddressable(Thread& thread, uint64_t start, uint64_t size);
uint64_t first_unmapped(uint64_t start, uint64_t size);
// A byte that is not addressable does not count as undefined.
uint64_t first_undefined(Thread& thread, uint64_t start, uint64_t size);

// How many bytes at the start are both mapped and addressable.
uint64_t count_touchable(Thread& thread, uint64_t start, uint64_t size);

// For the program's own requests. The thread is outside the cache.
void forbid(uint64_t start, uint64_t size);
void allow_undefined(uint64_t start, uint64_t size, wire::Origin origin);
void allow_defined(uint64_t start, uint64_t size);

// The two may overlap. What is read out of bounds becomes defined.
void copy_definedness(Thread& thread, uint64_t to, uint64_t from, uint64_t size);

// Of an addressable byte. A set bit is undefined.
uint8_t undefined_bits(uint64_t address);
void set_undefined_bits(uint64_t address, uint8_t bits);

wire::Origin origin_at(uint64_t address);

}  // namespace sonde::translator
