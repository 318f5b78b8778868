// What the translator keeps for each thread. One mapping, which gs points into, holds it, its two
// stacks, the area that it shares with the recorder, its calls and the tool's memory.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>

#include "translator/kernel/signal_state.h"
#include "translator/support/containers.h"
#include "translator/support/lock.h"
#include "translator/x86/assembler.h"
#include "wire/translation.h"

namespace sonde::translator {

// A call that has not returned. Translated code uses the frames as its stack, so that each of its
// returns pairs with a call and is predicted. The program's stack holds only what it does natively.
struct Frame {
    int64_t started;  // The tool's.
    uint64_t return_address;
    uint64_t stack;  // The program's rsp before the call.
    Code continuation;
    uint32_t tag;     // The tool's description of the call.
    uint32_t caller;  // The tool's context to return to.
};

struct Block;

inline constexpr uint64_t red_zone_bytes = 128;  // Below rsp. The ABI lets a function use it.

// Why translated code has left the cache, where that is not the index of a Link.
inline constexpr int32_t exit_to_pc = -1;
inline constexpr int32_t exit_for_signal = -2;
inline constexpr int32_t exit_for_odd_return = -3;
inline constexpr int32_t exit_for_tool_fault = -4;

struct Thread {
    // The program's, while the translator runs. In translated code, those that it has set aside.
    std::array<uint64_t, 16> registers;
    uint64_t flags;
    uint64_t pc;           // Also the target of an indirect transfer.
    uint64_t short_flags;  // As Assembler::flags_to_ax gives them.
    uint64_t scratch;
    Frame* top;
    Frame* top_limit;
    Frame* bottom;  // It matches no return.
    Thread* self;
    int32_t exit;
    uint32_t return_tag;  // The tool's description of a return.
    volatile bool has_signal;
    std::atomic<bool> is_in_cache;
    // A service runs in the place of the program's function at `pc`, so a fault is the program's.
    volatile bool is_standing_in;

    Code next_code;
    uint64_t own_stack;
    uint64_t program_gs;

    // Where a signal stopped it.
    const Block* cut_block;
    uint32_t cut_instruction;

    uint32_t epoch;  // The cache's, when its continuations were last known to be good.
    uint32_t area_index;
    bool is_freed_by_parent;  // A child of vfork.
    Thread* next;
    Thread* previous;
    Pool pool;
    SignalState signals;

    uint64_t& operator[](Reg reg) { return registers[number_of(reg)]; }
    bool is_alone() const { return next == nullptr && previous == nullptr; }
    wire::ThreadArea& area();
    std::byte* memory(uint64_t offset) { return reinterpret_cast<std::byte*>(this) + offset; }
};

inline constexpr uint64_t signal_stack_offset = 64 << 10;
inline constexpr uint64_t signal_stack_bytes = 192 << 10;
inline constexpr uint64_t area_offset = 1 << 20;  // The translator's stack ends here.
inline constexpr uint64_t frames_offset = area_offset + sizeof(wire::ThreadArea);
inline constexpr uint64_t frames_bytes = 128 << 20;
inline constexpr uint64_t tool_offset = round_up(frames_offset + frames_bytes, 2 << 20);
static_assert(sizeof(Thread) <= signal_stack_offset);

inline wire::ThreadArea& Thread::area() {
    return *reinterpret_cast<wire::ThreadArea*>(memory(area_offset));
}

// The base of gs. What the tool keeps here has the shortest addresses.
inline constexpr uint64_t origin_offset = tool_offset + page_bytes;

// In the running thread's memory.
constexpr Mem local(uint64_t offset, Reg base = Reg::none) {
    return {base, static_cast<int64_t>(offset - origin_offset), Reg::none, 1, Segment::gs};
}

// Operands for generated code.
namespace slot {
constexpr Mem of(Reg reg) { return local(offsetof(Thread, registers) + 8 * number_of(reg)); }
inline constexpr Mem flags = local(offsetof(Thread, flags));
inline constexpr Mem pc = local(offsetof(Thread, pc));
inline constexpr Mem short_flags = local(offsetof(Thread, short_flags));
inline constexpr Mem scratch = local(offsetof(Thread, scratch));
inline constexpr Mem top = local(offsetof(Thread, top));
inline constexpr Mem top_limit = local(offsetof(Thread, top_limit));
inline constexpr Mem bottom = local(offsetof(Thread, bottom));
inline constexpr Mem self = local(offsetof(Thread, self));
inline constexpr Mem exit = local(offsetof(Thread, exit));
inline constexpr Mem return_tag = local(offsetof(Thread, return_tag));
inline constexpr Mem has_signal = local(offsetof(Thread, has_signal));
inline constexpr Mem next_code = local(offsetof(Thread, next_code));
inline constexpr Mem own_stack = local(offsetof(Thread, own_stack));
inline constexpr Mem program_gs = local(offsetof(Thread, program_gs));
}  // namespace slot

inline Thread& running_thread() {
    Thread* thread = nullptr;
    asm volatile("mov %%gs:%c1, %0" : "=r"(thread) : "i"(slot::self.offset));
    return *thread;
}

// Guards the code cache, the regions, the signal actions and the list of threads.
extern Lock translator_lock;

void set_tool_memory(size_t bytes);

// Null if there is no memory.
Thread* create_thread();
// Makes it the running thread's own.
void adopt_thread(Thread& thread);
Thread* first_thread();
// Whether a call made in line has found no room for its frame.
bool is_below_frames(Thread& thread, uint64_t address);
// For the tool's tables. They cost too much memory to give to every thread.
void use_huge_pages(Thread& thread);

// For a thread that no longer runs.
void destroy_thread(Thread& thread);
[[noreturn]] void destroy_running_thread(Thread& thread, int status);
// In the child of a fork, with the lock held.
void forget_other_threads(Thread& survivor);

}  // namespace sonde::translator
