// What the counting tool keeps for each thread, and where generated code finds it.
#pragma once

#include "translator/core/cache.h"
#include "translator/core/thread.h"

namespace sonde::translator {

// Calls are followed and the models run in all three, so that counting can start anywhere.
inline constexpr Variant counted_variant = 0;
inline constexpr Variant waiting_variant = 1;  // For a function that --only names.
inline constexpr Variant stopped_variant = 2;

// No block has this one, so the recorder never reads it.
inline constexpr uint32_t no_counter = wire::most_counters - 1;

inline wire::CountSettings settings;

// The registers of a repeated string instruction.
struct RepeatState {
    uint64_t count;
    uint64_t source;
    uint64_t target;
};

struct Counting {
    uint32_t child_mask;  // Of byte offsets in the table of children.
    uint32_t child_count;
    uint32_t node_count;
    uint32_t self_call_count;  // Of the nodes.
    uint32_t buffer_offset;    // Of the buffer that is being filled, in ThreadCounts::nodes.
    uint32_t last_running;     // Before a move, or a fork.
    bool is_toggled;

    uint32_t branch_history;
    uint64_t cache_clock;
    uint64_t unused_time;
    uint64_t address;  // Of an access that generated code has not found in the cache.
    uint32_t repeat_description;
    RepeatState repeat_start;
    RepeatState repeat_end;

    int64_t clock;  // All the picoseconds that it has been charged.
    int64_t probe_cost;
    uint64_t instructions_at_start;  // Of the running context.
    uint64_t last_stop;
    uint32_t nodes_at_stop;  // 0 unless a probe stopped the clock.
    uint64_t checked_tick;
    int64_t checked_cpu_time;
    int64_t voluntary_switches;
    int64_t* calibration;  // While it is set, probes only measure themselves.
};

inline Counting& counting_of(Thread& thread) {
    return *reinterpret_cast<Counting*>(thread.memory(tool_offset));
}

constexpr Mem counting_slot(size_t offset) { return local(tool_offset + offset); }

// Sets aside that much in every thread, and returns its offset. Only before the first thread.
inline uint64_t add_tool_memory(size_t bytes, size_t alignment = 64) {
    static constinit uint64_t used = origin_offset - tool_offset;
    used = round_up(used, alignment);
    const uint64_t offset = tool_offset + used;
    used += bytes;
    set_tool_memory(used);
    return offset;
}

inline constexpr uint64_t counts_offset = area_offset + offsetof(wire::ThreadArea, counts);
inline constexpr Mem running_slot =
    local(counts_offset + offsetof(wire::ThreadCounts, running_offset));

constexpr Mem counter_slot(uint32_t counter) {
    return local(counts_offset + offsetof(wire::ThreadCounts, counters) + 8 * uint64_t{counter});
}

constexpr Mem pending_slot(size_t event) {
    return local(counts_offset + offsetof(wire::ThreadCounts, pending) + 8 * event);
}

constexpr Mem lane_slot(size_t lane) {
    return local(counts_offset + offsetof(wire::ThreadCounts, instruction_lanes) + 8 * lane);
}

inline constexpr size_t lane_count =
    std::tuple_size_v<decltype(wire::ThreadCounts::instruction_lanes)>;

inline wire::ContextNode& shared_node(Thread& thread, uint32_t offset) {
    return *reinterpret_cast<wire::ContextNode*>(&thread.area().counts.nodes[offset]);
}

// CountSettings::word_of, worked out once.
inline std::array<uint8_t, wire::counted_event_count> word_of_event;

inline uint64_t& node_word(Thread& thread, uint32_t offset, wire::Counted event) {
    auto* words = reinterpret_cast<uint64_t*>(&shared_node(thread, offset) + 1);
    return words[word_of_event[static_cast<size_t>(event)]];
}

// Counts it both by instruction and by context.
inline void add_events(Thread& thread, uint32_t counter, wire::Counted event, uint64_t count = 1) {
    wire::ThreadCounts& counts = thread.area().counts;
    counts.counters[counter] += count;
    node_word(thread, counts.running_offset, event) += count;
}

}  // namespace sonde::translator
