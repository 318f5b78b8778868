#include "translator/core/thread.h"

#include <asm/prctl.h>
#include <sys/mman.h>

#include "translator/core/routines.h"
#include "translator/core/session.h"
#include "translator/core/tool.h"
#include "translator/support/limits.h"

namespace sonde::translator {

Lock translator_lock;

namespace {

constexpr uint64_t room_for_helpers = 256 << 10;  // They run on the stack of frames.

Thread* threads;
size_t thread_bytes;

void retire(Thread& thread) {
    thread.is_in_cache = false;
    {
        const Locked locked(translator_lock);
        (thread.previous != nullptr ? thread.previous->next : threads) = thread.next;
        if (thread.next != nullptr) thread.next->previous = thread.previous;
        tool().end_thread(thread);
    }
    end_thread_area(thread.area_index);
    thread.pool.release_all();
}

}  // namespace

void set_tool_memory(size_t bytes) { thread_bytes = round_up(tool_offset + bytes, page_bytes); }

Thread* create_thread() {
    auto* thread = static_cast<Thread*>(try_to_reserve(thread_bytes));
    if (thread == nullptr) return nullptr;
    thread->self = thread;
    thread->own_stack = address_of(thread->memory(area_offset));
    thread->area_index = no_area;
    thread->top = thread->bottom = reinterpret_cast<Frame*>(thread->memory(tool_offset)) - 2;
    thread->bottom[0] = thread->bottom[1] = {.return_address = UINT64_MAX,
                                             .stack = UINT64_MAX,
                                             .continuation = routines.any_continuation};
    thread->top_limit = reinterpret_cast<Frame*>(thread->memory(frames_offset + room_for_helpers));
    if (!tool().traits.has_contexts) {
        wire::system_call(SYS_mprotect, thread->memory(frames_offset), page_bytes, PROT_NONE);
    }
    const Locked locked(translator_lock);
    thread->next = threads;
    if (threads != nullptr) threads->previous = thread;
    threads = thread;
    return thread;
}

void adopt_thread(Thread& thread) {
    wire::system_call(SYS_arch_prctl, ARCH_SET_GS, thread.memory(origin_offset));
}

void use_huge_pages(Thread& thread) {
    wire::system_call(SYS_madvise, thread.memory(tool_offset), thread_bytes - tool_offset,
                      MADV_HUGEPAGE);
}

Thread* first_thread() { return threads; }

bool is_below_frames(Thread& thread, uint64_t address) {
    return address - address_of(thread.memory(frames_offset)) < page_bytes;
}

void destroy_thread(Thread& thread) {
    retire(thread);
    release(&thread, thread_bytes);
}

void destroy_running_thread(Thread& thread, int status) {
    retire(thread);
    make_room_within_limits(-static_cast<int64_t>(thread_bytes), false);
    // The first call takes the stack away.
    asm volatile("syscall; mov %%edx, %%edi; mov %4, %%eax; syscall"
                 :
                 : "a"(SYS_munmap), "D"(&thread), "S"(thread_bytes), "d"(status), "i"(SYS_exit)
                 : "memory");
    __builtin_unreachable();
}

void forget_other_threads(Thread& survivor) {
    for (Thread* thread = threads; thread != nullptr;) {
        Thread* next = thread->next;
        // Its pool may have been half changed, so that stays.
        if (thread != &survivor) release(thread, thread_bytes);
        thread = next;
    }
    survivor.next = survivor.previous = nullptr;
    survivor.is_freed_by_parent = false;
    threads = &survivor;
}

}  // namespace sonde::translator
