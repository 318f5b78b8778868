// The memory that the recorder shares with every process of the tree: one `Control` block, then
// the rings. The recorder owns it, and distrusts all that it reads from it.
#pragma once

#include <linux/futex.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "wire/preload.h"

namespace sonde::wire {

// Changes with any change to this layout or to the events.
inline constexpr uint64_t session_magic = 0x31'65'72'69'77'64'6e'73;

inline constexpr size_t page_size = 4096;

// Threads take the lowest free slot, so the few threads of most programs get large rings.
inline constexpr uint32_t slot_count = 8192;
inline constexpr uint32_t large_ring_count = 32;
inline constexpr size_t large_ring_bytes = 2 << 20;
inline constexpr size_t small_ring_bytes = 32 << 10;

enum class SlotState : uint32_t { free, claimed, active };

// A thread's end of one ring. Positions count words and never wrap.
struct alignas(64) Slot {
    std::atomic<SlotState> state;
    uint32_t image;  // From `Control::images`.
    uint32_t pid;
    uint32_t tid;
    // The thread holds this robust mutex for life, so the kernel marks it when the thread exits,
    // calls exec or is killed. That works in any PID namespace, and needs no exit handler.
    pthread_mutex_t presence;
    uint32_t has_presence;

    alignas(64) std::atomic<uint64_t> head;  // Published by the thread.

    alignas(64) std::atomic<uint64_t> tail;  // Consumed by the recorder.
    std::atomic<uint32_t> is_waiting;        // A futex: the thread waits for `tail` to move.
};

// A message that needs no ring, and so can be sent after vfork.
struct Notice {
    enum class Kind : uint32_t {
        running,      // `pid` runs `path`, whose heap cannot be seen.
        replacing,    // The same, and `pid` is the sender, which is about to call exec.
        exec_failed,  // Takes back `replacing`.
    };
    std::atomic<SlotState> state;
    Kind kind;
    Obstacle obstacle;
    uint32_t pid;
    std::array<char, 112> name;
};

struct alignas(64) Stamp {
    std::atomic<uint64_t> value;
};

// What the recorder asks of the agent.
struct Settings {
    bool tracks_heap;
    bool tracks_pages;
    uint64_t sample_bytes;  // If not 0, only one allocation in about this many bytes is sent.
    uint64_t period;        // Of CPU samples, in nanoseconds. 0 if there are none.
    bool uses_timers;       // Otherwise the agent samples only when the recorder has it signalled.
    bool announces_forks;   // Also those that never allocate or run.
};

// glibc's signal for changing every thread's user id. It keeps programs from handling, blocking or
// waiting for it, and its own handler ignores any that it did not send: so samples can share it.
inline constexpr int sample_signal = 33;

// When sampling, counts the live sampled blocks by address, so that most frees need not be sent.
// The agent adds, and the recorder subtracts.
class SampleFilter {
public:
    std::atomic<uint16_t>& count_at(uint64_t address) {
        return counts_[static_cast<uint16_t>(address >> 6 ^ address >> 22)];
    }

private:
    std::array<std::atomic<uint16_t>, 1 << 16> counts_;
};

// Starts each of the agent's private mappings, so that the recorder can tell them from the
// program's.
struct OwnPages {
    static constexpr uint64_t seal_for(uint64_t address) {
        return address ^ 0x73'65'67'61'70'64'6e'73;
    }
    uint64_t seal;
    uint64_t size;
};

// What an attaching recorder has the agent do, through its function `sonde_control`.
enum class Command : long { attach, hook_pages, begin, start_timer, detach };

// `hook_pages` overwrites this much at the start of glibc's mmap, munmap, mremap and brk.
inline constexpr size_t page_hook_bytes = 12;

struct Control {
    uint64_t magic;
    Preload preload;
    Settings settings;

    // A robust futex that the recorder holds: the kernel marks it if the recorder is killed.
    alignas(64) std::atomic<uint32_t> recorder;
    std::atomic<bool> is_paused;       // Allocations and samples are not wanted for now.
    std::atomic<bool> holds_reallocs;  // A leak scan needs a moment with none under way.
    // A futex that wakes the recorder before its next tick.
    alignas(64) std::atomic<uint32_t> doorbell;

    alignas(64) std::atomic<uint32_t> images;  // The number of the latest process image.
    std::atomic<uint32_t> slots_used;          // No slot at or beyond this has been claimed.
    std::atomic<uint32_t> claims;              // Rises whenever a slot becomes active.
    std::atomic<uint32_t> notices_sent;
    std::atomic<Obstacle> attach_result;  // `unknown` until an attached agent has answered.
    std::atomic<uint64_t> events_without_ring;
    std::atomic<uint64_t> threads_without_timer;
    std::atomic<uint64_t> events_interrupted;  // Calls that the program left by a jump.

    std::array<Notice, 256> notices;
    // The counters that order events; see events.h. Images that share one only slow each other.
    std::array<Stamp, 256> stamps;
    SampleFilter sampled;
    std::array<Slot, slot_count> slots;

    std::atomic<uint64_t>& stamp_of(uint32_t image) { return stamps[image % stamps.size()].value; }

    bool is_recording() const {
        return (recorder.load(std::memory_order_relaxed) & FUTEX_OWNER_DIED) == 0;
    }
};

inline constexpr size_t control_bytes = (sizeof(Control) + page_size - 1) / page_size * page_size;

constexpr size_t ring_bytes(uint32_t slot) {
    return slot < large_ring_count ? large_ring_bytes : small_ring_bytes;
}

constexpr size_t ring_offset(uint32_t slot) {
    const size_t large = slot < large_ring_count ? slot : large_ring_count;
    return control_bytes + large * large_ring_bytes + (slot - large) * small_ring_bytes;
}

inline constexpr size_t session_bytes = ring_offset(slot_count);

inline void raise_to(std::atomic<uint32_t>& counter, uint32_t least) {
    uint32_t seen = counter.load();
    while (seen < least && !counter.compare_exchange_weak(seen, least)) continue;
}

// The futex word of a slot's `presence`: its owner's thread id, and the kernel's flags.
inline uint32_t presence_word(const Slot& slot) {
    return __atomic_load_n(&slot.presence.__data.__lock, __ATOMIC_ACQUIRE);
}

}  // namespace sonde::wire
