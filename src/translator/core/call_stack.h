// Keeps a thread's frames in step with the program where calls and returns do not pair up:
// exceptions, longjmp, signals and coroutines. Callers hold the translator's lock.
#pragma once

#include <span>

#include "translator/core/edges.h"
#include "translator/core/thread.h"

namespace sonde::translator {

// The frames of a coroutine that is not running.
struct SuspendedStack {
    uint32_t context;
    uint32_t frame_count;

    std::span<Frame> frames() { return {reinterpret_cast<Frame*>(this + 1), frame_count}; }
};

// In all of these the program's registers and pc are already those at the target.
void start_stack(Thread& thread);
void take_edge(Thread& thread, const Edge& edge);
// `site` is 0 for a return.
void follow_leap(Thread& thread, uint64_t site);
void enter_signal_handler(Thread& thread, uint64_t interrupted_pc, uint64_t interrupted_stack,
                          uint64_t restorer);

// Sends the returns of all open calls through the dispatcher. These two need no lock.
void forget_continuations(Thread& thread);
void forget_suspended_stacks(Thread& thread);

template <class Visit>
void for_each_context(Thread& thread, Visit visit) {
    for (Frame& frame : std::span(thread.top, thread.bottom)) visit(frame.caller);
    thread.suspended.for_each([&](SuspendedStack* stack) {
        if (stack == nullptr) return;
        visit(stack->context);
        for (Frame& frame : stack->frames()) visit(frame.caller);
    });
}

}  // namespace sonde::translator
