#include "translator/core/call_stack.h"

#include <algorithm>

#include "translator/core/routines.h"
#include "translator/core/tool.h"

namespace sonde::translator {
namespace {

constexpr size_t most_suspended_frames = 1 << 14;
constexpr size_t most_suspended_stacks = 1 << 17;
// A jump that leaves rsp further than this below the last call has probably changed stacks.
constexpr uint64_t largest_likely_frame = 8 << 10;

size_t bytes_for(size_t frame_count) {
    return sizeof(SuspendedStack) + frame_count * sizeof(Frame);
}

void discard(Thread& thread, SuspendedStack*& stack) {
    if (stack != nullptr) thread.pool.free(stack, bytes_for(stack->frame_count));
    stack = nullptr;
}

void push_frame(Thread& thread, const Edge& edge, uint64_t stack) {
    if (thread.top <= thread.top_limit) thread.top = thread.bottom;
    Frame frame{0, edge.transfer.return_address, stack, routines.any_continuation};
    tool().enter(thread, edge, &frame);
    *--thread.top = frame;
}

void pop_through(Thread& thread, const Frame* last) {
    while (thread.top <= last) tool().leave(thread, *thread.top++);
}

// Sets the running stack aside, and goes on in `context` with no frames.
void suspend(Thread& thread, uint32_t context) {
    const uint32_t old_context = tool().switch_context(thread, context);
    const std::span frames(thread.top, thread.bottom);
    thread.top = thread.bottom;
    if (frames.empty() || frames.size() > most_suspended_frames || frames[0].stack == 0) return;
    SuspendedStack*& stack = thread.suspended.at(frames[0].stack);
    discard(thread, stack);
    stack = static_cast<SuspendedStack*>(thread.pool.allocate(bytes_for(frames.size())));
    *stack = {old_context, static_cast<uint32_t>(frames.size())};
    std::ranges::copy(frames, stack->frames().begin());
}

bool resume_suspended(Thread& thread) {
    const uint64_t stack_pointer = thread[Reg::rsp];
    SuspendedStack* stack = stack_pointer == 0 ? nullptr : thread.suspended.get(stack_pointer);
    if (stack == nullptr || stack->frames()[0].return_address != thread.pc) return false;
    thread.suspended.at(stack_pointer) = nullptr;
    suspend(thread, stack->context);
    thread.top -= stack->frame_count;
    std::ranges::copy(stack->frames(), thread.top);
    forget_continuations(thread);
    discard(thread, stack);
    pop_through(thread, thread.top);
    return true;
}

// The outermost call that the leap abandons, if it lands in a function that has one open.
const Frame* find_abandoned_call(Thread& thread, const Function& function) {
    const uint64_t stack = thread[Reg::rsp];
    for (const Frame* frame = thread.top; frame != thread.bottom; ++frame) {
        if (frame->stack == stack && frame->return_address == thread.pc) return frame;
        if (frame->stack <= stack && stack < frame[1].stack && thread.pc != function.entry &&
            find_function(frame->return_address - 1).entry == function.entry) {
            return frame;
        }
    }
    return nullptr;
}

Edge edge_to(uint64_t target, Edge::Kind kind, uint64_t site, uint64_t return_address = 0) {
    Edge edge =
        classify({site, return_address, site == 0 ? Function{} : find_function(site)}, target);
    edge.kind = kind;
    if (kind == Edge::Kind::tail_call && target != edge.callee.entry) {
        edge.kind = Edge::Kind::side_entry;
    }
    return edge;
}

}  // namespace

void start_stack(Thread& thread) {
    if (thread.suspended.size() > most_suspended_stacks) forget_suspended_stacks(thread);
    suspend(thread, new_stack_context);
    tool().enter(thread, edge_to(thread.pc, Edge::Kind::tail_call, 0), nullptr);
}

void take_edge(Thread& thread, const Edge& edge) {
    switch (edge.kind) {
        case Edge::Kind::within:
            return;
        case Edge::Kind::call:
            return push_frame(thread, edge, thread[Reg::rsp] + 8);
        case Edge::Kind::tail_call:
        case Edge::Kind::side_entry:
            return tool().enter(thread, edge, nullptr);
        case Edge::Kind::leap:
            return follow_leap(thread, edge.transfer.site);
    }
}

void follow_leap(Thread& thread, uint64_t site) {
    const uint64_t stack = thread[Reg::rsp];
    const bool is_plain_return =
        thread.top->stack == stack && thread.top->return_address == thread.pc;
    if (!is_plain_return && resume_suspended(thread)) return;
    const Function function = find_function(thread.pc);
    if (const Frame* frame = find_abandoned_call(thread, function))
        return pop_through(thread, frame);
    if (thread.top->stack == stack && thread.top != thread.bottom) {
        // The callee has replaced its return address, as a retpoline does.
        site = thread.top->return_address - 1;
        pop_through(thread, thread.top);
    }
    const uint64_t depth = thread.top->stack - stack;
    if (thread.pc == function.entry ? depth != 8 : depth > largest_likely_frame) {
        return start_stack(thread);
    }
    if (site != 0 || function.entry != 0) {
        tool().enter(thread, edge_to(thread.pc, Edge::Kind::tail_call, site), nullptr);
    }
}

void enter_signal_handler(Thread& thread, uint64_t interrupted_pc, uint64_t interrupted_stack,
                          uint64_t restorer) {
    push_frame(thread, edge_to(restorer, Edge::Kind::call, 0, interrupted_pc), interrupted_stack);
    push_frame(thread, edge_to(thread.pc, Edge::Kind::call, 0, restorer), thread[Reg::rsp] + 8);
}

void forget_continuations(Thread& thread) {
    for (Frame& frame : std::span(thread.top, thread.bottom)) {
        frame.continuation = routines.any_continuation;
    }
}

void forget_suspended_stacks(Thread& thread) {
    thread.suspended.for_each([&](SuspendedStack*& stack) { discard(thread, stack); });
    thread.suspended.clear();
}

}  // namespace sonde::translator
