#include "agent/stack_bounds.h"

#include "agent/memory.h"

extern "C" void* __libc_stack_end;  // NOLINT(bugprone-reserved-identifier)

namespace sonde::agent {
namespace {

// The kernel keeps at least 128 MiB free of mappings for the initial stack. Probing it instead
// would make it grow.
constexpr uint64_t initial_stack_room = 120 << 20;
// Beyond this a thread's stack is walked as a fiber's is.
constexpr uint64_t most_probed = 256 << 20;

uint64_t initial_thread = 0;

uint64_t thread_pointer() { return reinterpret_cast<uint64_t>(__builtin_thread_pointer()); }

}  // namespace

void start_stack_bounds() { initial_thread = thread_pointer(); }

void StackBounds::reset() {
    // After an attach it is a guess. A wrong one only makes the walks slower.
    is_low_final_ = initial_thread != 0
                        ? thread_pointer() == initial_thread
                        : wire::system_call(SYS_gettid) == wire::system_call(SYS_getpid);
    if (is_low_final_) {
        end_ = page_end(reinterpret_cast<uint64_t>(__libc_stack_end));
        low_ = end_ - initial_stack_room;
    } else {
        // glibc puts a thread's control block at the top of its stack, also one that it was given.
        end_ = thread_pointer();
        low_ = page_start(end_);
    }
}

uint64_t StackBounds::extend_to(uint64_t sp) {
    if (sp >= end_ || end_ - sp > most_probed) return 0;
    while (sp < low_ && !is_low_final_) {
        is_low_final_ = !is_readable(low_ - wire::page_size);
        if (!is_low_final_) low_ -= wire::page_size;
    }
    return sp >= low_ ? end_ : 0;
}

}  // namespace sonde::agent
