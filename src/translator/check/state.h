// What the checking tool keeps for the process, and for each thread.
#pragma once

#include "translator/core/thread.h"
#include "wire/checks.h"

namespace sonde::translator {

inline wire::CheckSettings checking;

inline bool tracks_definedness() { return checking.mode == wire::CheckMode::definedness; }
// As Massif does: it then checks nothing.
inline bool profiles_heap() { return checking.mode == wire::CheckMode::heap_profile; }

struct ThreadChecking {
    uint64_t instructions;  // Since its last heap event.
    uint32_t muted;         // How often VALGRIND_DISABLE_ERROR_REPORTING is in force.
    int32_t tid;
    uint64_t thread_pointer;   // The base of fs.
    wire::AddressRange stack;  // The one that it started on. Empty if that is not known.
    uint64_t stack_at_exit;    // Once it has called `exit`.
    bool runs_original;        // The hook at Thread::pc is passed over once.
    bool takes_any_family;     // The original of a `new` is trying for memory.
    uint8_t pc_lead;           // How far Thread::pc is past the instruction that is being served.
    bool is_forbidding_stack;  // It has asked for a part of its stack to be out of bounds.
    uint64_t lowest_forbidden;
    std::array<uint64_t, 16> registers_at_exit;
    wire::HeapTotals totals;
};

// The tool's part of a thread's memory. The registers' shadows are nearest to the base of gs.
inline constexpr uint64_t register_shadow_offset = origin_offset;
inline constexpr uint64_t heap_cache_offset = register_shadow_offset + (16 << 10);
inline constexpr uint64_t checking_bytes = heap_cache_offset + (32 << 10) - tool_offset;

inline ThreadChecking& checking_of(Thread& thread) {
    return *reinterpret_cast<ThreadChecking*>(thread.memory(tool_offset));
}

}  // namespace sonde::translator
