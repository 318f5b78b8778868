#include "translator/count/cache_model.h"

#include <algorithm>

namespace sonde::translator {
namespace {

using wire::Counted;

constexpr uint64_t index_entries_per_line = 32;
constexpr uint64_t most_index_entries = 1 << 20;

struct LastLevel : Geometry {
    uint64_t sets;  // Of lines' addresses plus 1, the most recent first.
};

struct WaitingAccess {
    uint64_t address;
    uint32_t counter;
    uint32_t context;
    uint8_t size;  // 0 for none.
    AccessKind kind;
};

struct Queue {
    std::array<WaitingAccess, 4> accesses;
    uint32_t oldest;
    bool is_in_use;
};

LastLevel last_level;
uint64_t queue_offset;

Queue& queue_of(Thread& thread) { return *reinterpret_cast<Queue*>(thread.memory(queue_offset)); }

uint64_t* set_of_line(Thread& thread, uint64_t line) {
    return reinterpret_cast<uint64_t*>(thread.memory(last_level.sets)) + last_level.first_way(line);
}

Geometry geometry_of(const wire::CacheGeometry& cache) {
    return {cache.ways, cache.bytes / cache.line_bytes / cache.ways - 1,
            static_cast<uint8_t>(std::countr_zero(cache.line_bytes))};
}

FirstLevel make_first_level(const wire::CacheGeometry& cache) {
    FirstLevel level{geometry_of(cache)};
    const uint64_t entries =
        std::min(std::bit_ceil(level.line_count()) * index_entries_per_line, most_index_entries);
    level.index_mask = (entries - 1) * sizeof(Use);
    level.index = add_tool_memory(entries * sizeof(Use));
    level.sets = add_tool_memory(level.line_count() * sizeof(Use));
    return level;
}

bool misses_line(Thread& thread, const FirstLevel level, uint64_t line) {
    const auto entry_of = [&](uint64_t address) -> Use& {
        return *reinterpret_cast<Use*>(thread.memory(level.entry_of(address)));
    };
    const uint64_t now = counting_of(thread).cache_clock += clock_step;
    if (Use& entry = entry_of(line); entry.line == line) {
        entry.time = now;
        return false;
    }
    Use* set = reinterpret_cast<Use*>(thread.memory(level.sets)) + level.first_way(line);
    // The least of these is the line's own way, or else the oldest. It takes no branch to find.
    uint64_t least = UINT64_MAX;
    for (uint32_t way = 0; way < level.ways; ++way) {
        const Use held = set[way];
        const Use entry = entry_of(held.line);
        const uint64_t is_listed =
            -static_cast<uint64_t>(entry.line == held.line && held.line != 0);
        const uint64_t time = set[way].time = std::max(held.time, entry.time & is_listed);
        const uint64_t is_other = -static_cast<uint64_t>(held.line != line);
        least = std::min(least, ((time + 1) & is_other) * wire::most_cache_ways + way);
    }
    Use& chosen = set[least % wire::most_cache_ways];
    Use& evicted = entry_of(chosen.line);
    evicted.line &= -static_cast<uint64_t>(evicted.line != chosen.line);
    chosen = entry_of(line) = {line, now};
    return least >= wire::most_cache_ways;
}

bool misses_line(Thread& thread, const LastLevel& level, uint64_t line) {
    uint64_t moved = line + 1;
    for (uint64_t& way : std::span(set_of_line(thread, line), level.ways)) {
        std::swap(moved, way);
        if (moved == line + 1) return false;
    }
    return true;
}

// An access across two lines is one hit or one miss.
template <class Level>
bool misses(Thread& thread, const Level& level, uint64_t address, uint32_t size) {
    const uint64_t end = level.line_of(address + size - 1);
    bool has_missed = false;
    for (uint64_t line = level.line_of(address);; line = end) {
        has_missed |= misses_line(thread, level, line);
        if (line == end) return has_missed;
    }
}

Counted first_level_miss(AccessKind kind) {
    return Counted{
        static_cast<uint8_t>(static_cast<int>(Counted::i1_misses) + 2 * static_cast<int>(kind))};
}

Counted last_level_miss(AccessKind kind) {
    return Counted{static_cast<uint8_t>(static_cast<int>(first_level_miss(kind)) + 1)};
}

// Lets the oldest access through, and returns its place.
WaitingAccess& advance_queue(Thread& thread) {
    Queue& queue = queue_of(thread);
    WaitingAccess& access = queue.accesses[queue.oldest++ % queue.accesses.size()];
    if (access.size != 0 && misses(thread, last_level, access.address, access.size) &&
        access.counter != no_counter) {
        ++thread.area().counts.counters[access.counter + 1];
        ++node_word(thread, access.context, last_level_miss(access.kind));
    }
    access.size = 0;
    return access;
}

}  // namespace

void start_cache_model() {
    data_cache = make_first_level(settings.d1);  // First, so that its index is at the origin.
    instruction_cache = make_first_level(settings.i1);
    queue_offset = add_tool_memory(sizeof(Queue));
    last_level = {geometry_of(settings.ll)};
    last_level.sets = add_tool_memory(last_level.line_count() * sizeof(uint64_t));
}

uint32_t add_miss_counters(BlockCounters& counters, uint32_t instruction, AccessKind kind) {
    const uint32_t first = counters.add_event(instruction, first_level_miss(kind));
    counters.add_event(instruction, last_level_miss(kind));
    return first;
}

void simulate_access(Thread& thread, AccessKind kind, uint64_t address, uint32_t size,
                     uint32_t counter) {
    if (!misses(thread, kind == AccessKind::fetch ? instruction_cache : data_cache, address, size))
        return;
    __builtin_prefetch(set_of_line(thread, address));
    if (counter != no_counter) add_events(thread, counter, first_level_miss(kind));
    advance_queue(thread) = {address, counter, thread.area().counts.running_offset,
                             static_cast<uint8_t>(size), kind};
    queue_of(thread).is_in_use = true;
}

void finish_last_level(Thread& thread) {
    if (!settings.simulates_caches) return;
    Queue& queue = queue_of(thread);
    for (size_t i = 0; i < queue.accesses.size() && queue.is_in_use; ++i) advance_queue(thread);
    queue.is_in_use = false;
}

}  // namespace sonde::translator
