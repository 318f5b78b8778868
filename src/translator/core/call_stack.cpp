#include "translator/core/call_stack.h"

#include <algorithm>
#include <span>

#include "translator/core/routines.h"
#include "translator/core/tool.h"

namespace sonde::translator {
namespace {

constexpr size_t most_suspended_calls = 1 << 14;
constexpr size_t most_suspended_stacks = 1 << 20;
// A jump that leaves rsp further than this below the last call has probably changed stacks.
constexpr uint64_t largest_likely_frame = 8 << 10;

// The stacks of coroutines that are not running, by the stack pointer at which each will resume.
// Any thread can resume one.
Map<std::span<Frame>> suspended;
Pool suspended_memory;
Table<Frame> saved_calls;

void discard(std::span<Frame> stack) {
    if (!stack.empty()) suspended_memory.free(stack.data(), stack.size_bytes());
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

// Sets the running stack aside, and leaves the thread with none.
void suspend(Thread& thread) {
    const uint64_t key = thread.top->stack;
    if (saved_calls.begin() == nullptr) saved_calls.reserve_items(most_suspended_calls);
    saved_calls.truncate(0);
    const bool is_kept =
        thread.top != thread.bottom && key != 0 && tool().save_calls(thread, saved_calls);
    tool().leave_stack(thread);
    thread.top = thread.bottom;
    if (!is_kept) return;
    std::span<Frame>& stack = suspended.at(key);
    discard(stack);
    stack = {static_cast<Frame*>(suspended_memory.allocate(saved_calls.size() * sizeof(Frame))),
             saved_calls.size()};
    std::ranges::copy(saved_calls, stack.begin());
}

bool resume_suspended(Thread& thread) {
    const uint64_t key = thread[Reg::rsp];
    const std::span<Frame> stack = key == 0 ? std::span<Frame>() : suspended.get(key);
    const auto top =
        std::ranges::find_if(stack, [](const Frame& call) { return call.return_address != 0; });
    if (top == stack.end() || top->return_address != thread.pc) return false;
    suspended.at(key) = {};
    suspend(thread);
    for (size_t index = stack.size(); index-- > 0;) {
        Frame& call = stack[index];
        tool().restore_call(thread, call);
        call.continuation = routines.any_continuation;
        if (call.return_address != 0) *--thread.top = call;
    }
    discard(stack);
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
    if (suspended.size() > most_suspended_stacks) {
        suspended.clear();
        suspended_memory.release_all();
    }
    suspend(thread);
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

}  // namespace sonde::translator
