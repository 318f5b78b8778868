#include "agent/allocation.h"

#include <algorithm>

#include "agent/live_stack.h"

namespace sonde::agent {
namespace {

using Result = unwind::CachedWalk::Result;

// Without an `origin` at `start`, it begins in the agent, to recover every register of the caller.
[[gnu::noinline]] Result walk_with_cursor(Thread& thread, unwind::CallSite start,
                                          const unwind::Cursor* origin) {
    unwind::Cursor cursor = origin != nullptr ? *origin : unwind::Cursor(own_registers());
    LiveMemory memory(Host(thread.ring, origin != nullptr ? 0 : start.sp));
    thread.walk.restart();
    unwind::Step step = unwind::Step::caller;
    for (bool in_program = false; step == unwind::Step::caller;) {
        const unwind::FrameRow row = row_at(cursor.pc(), thread.ring);
        in_program |= cursor.sp() >= start.sp;
        const bool is_wanted = in_program && row.kind != unwind::FrameRow::Kind::planted;
        if (is_wanted && !thread.walk.add(cursor.pc() + 1)) return Result::needs_room;
        step = cursor.step(row, memory);
    }
    thread.walk.conclude(step);
    return Result::done;
}

[[gnu::always_inline]] inline Result walk_with_rules(Thread& thread, unwind::CallSite start) {
    Host host(thread.ring, start.sp);
    return thread.walk.walk(start, thread.stack.end_above(start.sp), host);
}

[[gnu::noinline]] void finish_walk(Thread& thread, unwind::CallSite start, Result result,
                                   const unwind::Cursor* origin = nullptr) {
    while (result != Result::done) {
        if (result == Result::needs_cursor) {
            result = walk_with_cursor(thread, start, origin);
        } else if (grow_walk(thread)) {
            result = walk_with_rules(thread, start);
        } else {
            return thread.walk.conclude(unwind::Step::cut);
        }
    }
}

// Sends the new frames apart, leaving none for the allocation's own record.
[[gnu::noinline]] void send_frames(Ring& ring, const unwind::CachedWalk& walk) {
    size_t sent = walk.kept();
    do {
        const size_t count = std::min(walk.depth() - sent, wire::most_frames_per_record);
        if (!ring.begin(1 + count)) return;
        ring.put(wire::first_word(wire::Kind::frames, count, sent));
        ring.put_each(count, [&](size_t i) { return walk.return_address(sent + i); });
        ring.publish();
        sent += count;
    } while (sent < walk.depth());
}

[[gnu::always_inline]] inline void send_walk(Thread& thread, wire::Kind kind, uint64_t block,
                                             uint64_t size) {
    Ring& ring = thread.ring;
    size_t kept = thread.walk.kept();
    size_t count = thread.walk.depth() - kept;
    if (count > wire::most_frames_per_record || kept >= wire::keep_all) [[unlikely]] {
        send_frames(ring, thread.walk);
        kept = wire::keep_all;
        count = 0;
    }
    if (!ring.begin(2 + count)) return;
    ring.put(wire::first_word(kind, count, block));
    ring.put(wire::size_word(size, kept));
    ring.put_each(count, [&](size_t i) { return thread.walk.return_address(kept + i); });
    ring.publish();
}

}  // namespace

void record_allocation(Thread& thread, wire::Kind kind, uint64_t block, size_t size,
                       const CallFrame* call) {
    const Result result = walk_with_rules(thread, call->site());
    if (result != Result::done) [[unlikely]] {
        finish_walk(thread, call->site(), result);
    }
    send_walk(thread, kind, block, size);
}

// Rules describe calls, so the interrupted frame takes the general unwinder.
void record_sample(Thread& thread, const unwind::Registers& registers, uint64_t time) {
    unwind::Cursor cursor(registers);
    LiveMemory memory(Host(thread.ring, 0));
    unwind::FrameRow row = row_at(cursor.pc(), thread.ring);
    // A call through a bad pointer has pushed its return address, and nothing else has happened.
    if (row.kind == unwind::FrameRow::Kind::undescribed && !is_readable(cursor.pc() & -8)) {
        row = {.kind = unwind::FrameRow::Kind::described,
               .cfa = {unwind::Location::Kind::in_register, unwind::sp_register, 8}};
        row.registers[unwind::pc_register] = {unwind::Location::Kind::at_offset, 0, -8};
    }
    if (const unwind::Step step = cursor.step(row, memory); step != unwind::Step::caller) {
        thread.walk.restart();
        thread.walk.conclude(step);
    } else {
        const unwind::CallSite start{cursor.pc() + 1, cursor.sp(),
                                     cursor.registers().get(unwind::bp_register).value_or(0)};
        finish_walk(thread, start,
                    row.is_signal_frame ? Result::needs_cursor : walk_with_rules(thread, start),
                    &cursor);
    }
    send_walk(thread, wire::Kind::sample, registers.pc(), time);
}

}  // namespace sonde::agent
