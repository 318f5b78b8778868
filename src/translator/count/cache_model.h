// --cache: an instruction cache and a data cache above a shared last level, each with true LRU.
// Every thread has all three to itself.
//
// Nearly all accesses hit the first level. So a direct-mapped index lists the lines that are there.
// Generated code finds the line, and stores the time of its last use. The model is called only for
// the rest: misses, accesses across two lines, and clashes in the index.
#pragma once

#include <bit>

#include "translator/count/block_counters.h"

namespace sonde::translator {

enum class AccessKind : uint8_t { fetch, read, write };

// A block advances the clock by this, and adds less to it for each of its own accesses.
inline constexpr int32_t clock_step = 8 * most_block_instructions;

struct Listing {
    uint64_t line;  // Its address, or 0.
    int64_t time;   // Where the time of its last use is kept, from the base of gs.
};

struct Geometry {
    uint32_t ways;
    uint32_t set_mask;
    uint8_t line_bits;

    uint64_t line_bytes() const { return uint64_t{1} << line_bits; }
    uint64_t line_count() const { return uint64_t{set_mask + 1} * ways; }
    uint64_t line_of(uint64_t address) const { return round_down(address, line_bytes()); }
    uint64_t first_way(uint64_t line) const { return (line >> line_bits & set_mask) * ways; }
};

struct FirstLevel : Geometry {
    uint64_t lines;       // Of each way of each set.
    uint64_t times;       // Likewise.
    uint64_t index;       // Of Listings.
    uint32_t index_mask;  // Of byte offsets.

    uint8_t index_shift() const { return line_bits - std::countr_zero(sizeof(Listing)); }
    uint64_t entry_of(uint64_t line) const { return index + (line >> index_shift() & index_mask); }
};

inline FirstLevel instruction_cache;
inline FirstLevel data_cache;

void start_cache_model();
void open_cache_model(Thread& thread);

// Adds the counters of an access's two misses, and returns the first.
uint32_t add_miss_counters(BlockCounters& counters, uint32_t instruction, AccessKind kind);

// `size` is at most the shortest line.
void simulate_access(Thread& thread, AccessKind kind, uint64_t address, uint32_t size,
                     uint32_t counter);

// The last level's tables are too large for the real cache, so an access waits there for a few
// more while its set is fetched. This ends the wait: before contexts or counters change meaning.
void finish_last_level(Thread& thread);

}  // namespace sonde::translator
