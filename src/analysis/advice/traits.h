// What the functions of the C, C++ and Rust libraries do, known by their names.
#pragma once

#include <cstdint>

#include "analysis/origins.h"

namespace sonde::analysis::advice {

using Traits = uint32_t;

// A stack has the traits of all its functions.
namespace trait {

inline constexpr Traits allocates = 1U << 0;
inline constexpr Traits reallocates = 1U << 1;
inline constexpr Traits frees = 1U << 2;
inline constexpr Traits allocator = allocates | reallocates | frees;

inline constexpr Traits grows_by_one = 1U << 3;  // A full array moves, to take one more element.
inline constexpr Traits grows_by_many = 1U << 4;
inline constexpr Traits rehashes = 1U << 5;
inline constexpr Traits grows = grows_by_one | grows_by_many | rehashes;

inline constexpr Traits makes_string = 1U << 6;  // A new one, or a new value for one.
inline constexpr Traits drops_string = 1U << 7;

inline constexpr Traits makes_exception = 1U << 8;
inline constexpr Traits throws = 1U << 9;
inline constexpr Traits casts = 1U << 10;
inline constexpr Traits links = 1U << 11;

inline constexpr Traits hashes = 1U << 12;
inline constexpr Traits probes = 1U << 13;  // It looks for a key in a hash table.
inline constexpr Traits compares = 1U << 14;
// Of strings, or by a call: more than the instruction that compares two numbers.
inline constexpr Traits compares_slowly = 1U << 15;
inline constexpr Traits searches_tree = 1U << 16;
inline constexpr Traits sorts = 1U << 17;

inline constexpr Traits locks = 1U << 18;  // Or unlocks.
inline constexpr Traits contends = 1U << 19;

inline constexpr Traits reads = 1U << 20;
inline constexpr Traits writes = 1U << 21;
inline constexpr Traits flushes = 1U << 22;
inline constexpr Traits awaits_io = 1U << 23;  // It can block on one file or socket.
inline constexpr Traits calls_kernel = 1U << 24;
inline constexpr Traits in_kernel = 1U << 25;
inline constexpr Traits faults = 1U << 26;

inline constexpr Traits trivial = 1U << 27;  // Any optimising compiler inlines it.

inline constexpr Traits makes_stream = 1U << 28;     // Or destroys one.
inline constexpr Traits finds_facet = 1U << 29;      // Of a locale, which takes a dynamic_cast.
inline constexpr Traits makes_container = 1U << 30;  // By copying, as a rule.
inline constexpr Traits reserves = 1U << 31;

}  // namespace trait

base::Table<profile::FunctionId, Traits> function_traits(const Origins& origins);

}  // namespace sonde::analysis::advice
