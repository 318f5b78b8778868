#include "translator/count/cache_model.h"

#include <algorithm>

namespace sonde::translator {
namespace {

using wire::Counted;

constexpr uint64_t index_entries_per_line = 32;
constexpr uint64_t most_index_entries = 1 << 20;

// Line 0, where the stack protector's word seems to be, hits wherever no other line is listed.
constexpr int64_t unused_time = counting_slot(offsetof(Counting, unused_time)).offset;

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
    level.index_mask = (entries - 1) * sizeof(Listing);
    level.index = add_tool_memory(entries * sizeof(Listing));
    level.lines = add_tool_memory(level.line_count() * sizeof(uint64_t));
    level.times = add_tool_memory(level.line_count() * sizeof(uint64_t));
    return level;
}

// The way that has the line, or else the oldest plus `most_cache_ways` or more. It takes no branch.
template <uint32_t fixed_ways>
uint64_t choose_way(const uint64_t* lines, const uint64_t* times, uint32_t ways, uint64_t line) {
    uint64_t least = UINT64_MAX;
#pragma GCC unroll 12
    for (uint32_t way = 0; way < (fixed_ways != 0 ? fixed_ways : ways); ++way) {
        const uint64_t rank = (times[way] + 1) * wire::most_cache_ways + way;
        least = std::min<uint64_t>(least, lines[way] == line ? way : rank);
    }
    return least;
}

[[gnu::always_inline]] inline bool misses_line(Thread& thread, const FirstLevel& level,
                                               uint64_t line) {
    const auto listing_of = [&](uint64_t address) -> Listing& {
        return *reinterpret_cast<Listing*>(thread.memory(level.entry_of(address)));
    };
    const auto words_at = [&](uint64_t offset) {
        return reinterpret_cast<uint64_t*>(thread.memory(offset));
    };
    const uint64_t now = counting_of(thread).cache_clock += clock_step;
    Listing& listing = listing_of(line);
    if (listing.line == line) {
        *words_at(origin_offset + listing.time) = now;
        return false;
    }
    uint64_t* lines = words_at(level.lines) + level.first_way(line);
    uint64_t* times = words_at(level.times) + level.first_way(line);
    const uint64_t choice = level.ways == 8 ? choose_way<8>(lines, times, 8, line)
                                            : choose_way<0>(lines, times, level.ways, line);
    const uint64_t way = choice % wire::most_cache_ways;
    // If another line is listed there, it is only found again the slow way.
    listing_of(lines[way]) = {0, unused_time};
    listing = {line, reinterpret_cast<std::byte*>(times + way) - thread.memory(origin_offset)};
    lines[way] = line;
    times[way] = now;
    return choice >= wire::most_cache_ways;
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

void open_cache_model(Thread& thread) {
    auto& first = *reinterpret_cast<Listing*>(thread.memory(data_cache.index));
    if (first.line == 0) first.time = unused_time;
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
