// What the counting tool shares with the recorder. Each event is counted twice over: by calling
// context, in nodes, and by instruction, in counters. Every thread has its own of both.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace sonde::wire {

enum class Counted : uint8_t {
    // These follow from which instructions ran.
    instructions,
    reads,
    writes,
    conditional_branches,
    indirect_branches,
    // These come from the models.
    i1_misses,
    ll_instruction_misses,
    d1_read_misses,
    ll_read_misses,
    d1_write_misses,
    ll_write_misses,
    conditional_mispredictions,
    indirect_mispredictions,
    // These are by context alone. Times are signed picoseconds, less the probes' mean cost, so a
    // sum can be below 0.
    elapsed,  // The function's own.
    blocked,  // The part of `elapsed` in which the thread was not running.
    // Of the calls that have returned, callees included.
    returns,
    call_time,
    shortest_call,  // These two mean nothing while `returns` is 0.
    longest_call,
};

inline constexpr size_t static_event_count = 5;
inline constexpr size_t counted_event_count = 19;

struct CacheGeometry {
    uint32_t bytes;
    uint32_t ways;        // At most `most_cache_ways`.
    uint32_t line_bytes;  // A power of two from 16 to 4096. The number of sets is a power of two.
};

inline constexpr uint32_t most_cache_ways = 1024;
inline constexpr uint32_t most_first_level_lines = 1 << 18;
inline constexpr uint32_t most_last_level_lines = 1 << 25;

struct CountSettings {
    bool simulates_caches;
    bool simulates_branches;
    bool measures_time;
    bool has_selection;       // --only.
    bool starts_stopped;      // Until a request starts the whole process.
    bool starts_toggled_off;  // Each thread, until a request toggles it.
    CacheGeometry i1;
    CacheGeometry d1;
    CacheGeometry ll;
    uint64_t picoseconds_per_kilotick;  // Of the time-stamp counter, with `measures_time`.

    constexpr bool has(Counted event) const {
        using enum Counted;
        if (event == instructions) return true;
        if (event >= elapsed) return measures_time;
        const bool is_of_branches = event == conditional_branches || event == indirect_branches ||
                                    event >= conditional_mispredictions;
        return is_of_branches ? simulates_branches : simulates_caches;
    }

    // A node has a word for each event that is counted, in their order.
    constexpr uint32_t word_of(Counted event) const {
        uint32_t word = 0;
        for (uint8_t i = 0; i < static_cast<uint8_t>(event); ++i) word += has(Counted{i}) ? 1 : 0;
        return word;
    }

    constexpr uint32_t node_bytes() const;
};

// A calling context, followed by its words. Node 0 of a buffer is the root, which stands for no
// function. A parent comes before its children. Several nodes can have the same path.
struct ContextNode {
    uint32_t parent;  // Within its buffer.
    uint32_t call;    // The number of a CallMessage.
    std::array<uint32_t, 10> private_to_target;
    uint64_t calls;
};

constexpr uint32_t CountSettings::node_bytes() const {
    return sizeof(ContextNode) + 8 * word_of(Counted{counted_event_count});
}

// An image numbers these from 0, and sends each before a node has it.
//
// The site is usually in the function of the node's parent. It is not after a long chain of tail
// calls, whose repeats are left out: the parent's function then belongs on the stack as well.
// A jump into the middle of another function makes a node too, but adds nothing to its `calls`.
// A signal calls the function that its handler returns to, and that calls the handler.
struct CallMessage {
    uint64_t site;    // The call's or jump's last byte, or 0: a signal, or the start of a stack.
    uint64_t callee;  // Its entry.
};

// Instructions that follow one another in memory, entered at the first and left at any. The tail is
// that many InstructionCosts, and then that many CounterMeanings. Blocks overlap.
struct BlockMessage {
    uint64_t address;
    uint32_t first_counter;  // The counters of an image's blocks follow one another, from 0.
    uint16_t instruction_count;
    uint16_t counter_count;  // At least 1.
};

struct InstructionCost {
    uint8_t size;
    // Of one run. A call or jump through a linkage table's stub includes the stub.
    std::array<uint8_t, static_event_count> events;
};

struct CounterMeaning {
    enum class Kind : uint8_t {
        leaves,  // Runs of the block that ended after this instruction.
        jumps,   // The same, where that is a jump, of any kind, and was taken.
        event,   // Events of this instruction, beyond its InstructionCost.
    };

    Kind kind;
    Counted event;
    uint8_t instruction;
};

// A signal ended one run of a block after this many instructions.
struct CutMessage {
    uint32_t thread_area;
    uint32_t first_counter;
    uint32_t instruction_count;
};

// At a `flush` the recorder takes every counter of the image's threads, sets them to 0 and forgets
// the blocks: counters are then numbered from 0 again. Calls and nodes stay.

struct RequestMessage {
    enum class Kind : uint32_t {
        mark,
        dump,  // A mark that `zero` does not reach back beyond.
        zero,  // Drops what the process has counted since its start, or its last dump.
    };

    Kind kind;
    uint32_t thread_area;
};

inline constexpr uint32_t most_counters = 1 << 23;
inline constexpr uint32_t most_calls = 1 << 24;
inline constexpr uint32_t nodes_per_buffer = 1 << 18;
inline constexpr size_t largest_node_bytes = sizeof(ContextNode) + 8 * counted_event_count;

// A thread fills one buffer of nodes after the other. It leaves a full one to the recorder, and
// starts the other with the path of the running function. No context is lost that way: the recorder
// decides which it keeps. Buffer B starts at node B * nodes_per_buffer of `nodes`.
struct ThreadCounts {
    // The running node's static events that are not yet in it: see `pending_count`. At each call
    // and return they are taken from here, and then added to it.
    alignas(64) std::array<uint64_t, static_event_count> pending;
    // Blocks add their instructions to these in turn, since each addition to one word would wait
    // for the one before. They only grow, and `pending[0]` is less by what has been taken.
    std::array<uint64_t, 4> instruction_lanes;
    uint32_t running_offset;     // Of the running node in `nodes`, in bytes.
    uint32_t is_in_system_call;  // With `measures_time`, like the next.
    uint64_t last_tick;          // When time was last charged, or 0 while none is.

    // The thread fills buffer `generation % 2`, which it may start once `generations_read` is at
    // least `generation - 1`. It rings the doorbell when it has.
    alignas(64) std::atomic<uint32_t> generation;
    std::atomic<uint32_t> generations_read;  // A futex, to be woken after each advance.
    std::array<std::atomic<uint32_t>, 2> node_counts;
    // Recursion goes back to an earlier node, once a thread has very many. The functions on the
    // stack are the same there, so every function's self and total stay exact.
    uint32_t has_folded_recursion;

    alignas(4096) std::array<uint64_t, most_counters> counters;
    std::array<std::byte, size_t{2} * nodes_per_buffer * largest_node_bytes> nodes;

    // While the thread runs, this can be too low, even below 0, but not too high.
    int64_t pending_count(size_t event) const {
        uint64_t count = 0;
        for (const uint64_t& lane : instruction_lanes) {
            if (event == 0) count += __atomic_load_n(&lane, __ATOMIC_ACQUIRE);
        }
        return static_cast<int64_t>(count + __atomic_load_n(&pending[event], __ATOMIC_ACQUIRE));
    }
};

}  // namespace sonde::wire
