#include "translator/count/entrances.h"

#include "translator/core/routines.h"
#include "translator/count/contexts.h"
#include "translator/count/timing.h"

namespace sonde::translator {
namespace {

using enum Reg;

constexpr int32_t tag_number_mask = (1 << tag_number_bits) - 1;
constexpr uint64_t nodes_offset = counts_offset + offsetof(wire::ThreadCounts, nodes);
constexpr size_t arrival_count = 3;

std::array<Code, 4 * arrival_count> entrances;
std::array<Code, 2> returns;

// Also the helper's argument.
uint32_t kind_of(bool makes_frame, bool keeps_flags, Arrival arrival) {
    return static_cast<uint32_t>(arrival) * 4 + (keeps_flags ? 2 : 0) + (makes_frame ? 1 : 0);
}

void help_call(Thread& thread, uint32_t kind) {
    Frame& frame = thread.top[-1];
    arrive(thread, (frame.tag & tag_number_mask) - 1, kind % 2 != 0 ? &frame : nullptr,
           Arrival{static_cast<uint8_t>(kind / 4)});
}

void help_timed_call(Thread& thread, uint32_t kind) {
    if (stop_clock(thread)) help_call(thread, kind);
    start_clock(thread, Arrival{static_cast<uint8_t>(kind / 4)} != Arrival::uncounted);
}

void help_timed_return(Thread& thread, uint32_t is_counted) {
    const bool is_real = stop_clock(thread);
    if (is_real) depart(thread, *thread.top);
    start_clock(thread,
                is_counted != 0 && (!is_real || !settings.has_selection ||
                                    context_at(thread, running_context(thread)).is_selected));
}

// rcx is the running context, and rdx the instructions that are not yet pending.
void write_settling(Assembler& code) {
    for (uint8_t event = 0; event < wire::static_event_count; ++event) {
        if (!settings.has(wire::Counted{event})) continue;
        event == 0 ? code.add(rdx, pending_slot(event)) : code.mov(rdx, pending_slot(event));
        code.mov(pending_slot(event), 0);
        code.add(local(nodes_offset + sizeof(wire::ContextNode) + 8 * word_of_event[event], rcx),
                 rdx);
    }
}

Code write_entrance(Assembler& code, const CallRoutine& routine, Arrival arrival, Code helper) {
    const Mem tag = CallRoutine::field(offsetof(Frame, tag));
    const auto kind =
        static_cast<int32_t>(kind_of(routine.makes_frame, routine.keeps_flags, arrival));
    const Mem multiplier = add_literal(golden_ratio);
    const Code start = routine.begin(code);
    code.mov(rcx, running_slot, Width::half);
    if (arrival != Arrival::uncounted) {
        code.mov(rdx, at(tag.base, tag.offset + 3), Width::byte);
        write_settling(code);
    }
    if (settings.measures_time) {
        CallRoutine::call_helper(code, helper, kind);
        routine.end(code);
        return start;
    }
    code.mov(rdx, tag, Width::half);
    if (routine.makes_frame)
        code.mov(CallRoutine::field(offsetof(Frame, caller)), rcx, Width::half);
    code.bit_and(rdx, tag_number_mask, Width::half);
    code.shl(rcx, 32);
    code.bit_or(rdx, rcx);
    code.mov(rax, rdx);
    code.imul(rax, multiplier);
    code.shr(rax, child_hash_shift);
    const Code probe = code.here();
    code.bit_and(rax, counting_slot(offsetof(Counting, child_mask)), Width::half);
    const Mem key = local(children_offset + offsetof(Child, key), rax);
    code.cmp(rdx, key);
    const Jump is_other = code.jump_if(Condition::not_equal);
    code.mov(rcx, local(children_offset + offsetof(Child, context), rax), Width::half);
    code.mov(running_slot, rcx, Width::half);
    if (arrival == Arrival::call)
        code.inc(local(nodes_offset + offsetof(wire::ContextNode, calls), rcx));
    const Code entered = code.here();
    routine.end(code);

    code.bind(is_other);
    code.cmp(key, 0);
    code.lea(rax, at(rax, sizeof(Child)), Width::half);
    code.jump_if(Condition::not_equal, probe);
    CallRoutine::call_helper(code, helper, kind);
    code.jmp(entered);
    return start;
}

Code write_return(Assembler& code, bool is_counted, Code timed_helper) {
    ReturnRoutine routine;
    const Code start = routine.begin(code);
    if (is_counted) {
        code.mov(rdx, slot::return_tag, Width::half);
        code.mov(rcx, rdx, Width::half);
        code.bit_and(rcx, tag_number_mask, Width::half);
        Mem counter = counter_slot(0);
        counter.index = rcx;
        counter.scale = 8;
        code.inc(counter);
        code.shr(rdx, tag_number_bits);
        code.mov(rcx, running_slot, Width::half);
        write_settling(code);
    }
    routine.match_frame(code);
    if (settings.measures_time) {
        code.push(is_counted ? 1 : 0);
        code.call(timed_helper);
    } else {
        code.mov(rcx, at(rsp, offsetof(Frame, caller)), Width::half);
        code.mov(running_slot, rcx, Width::half);
    }
    routine.end(code);
    return start;
}

}  // namespace

void write_entrances(Assembler& code) {
    const Code call_helper =
        write_helper_routine(code, settings.measures_time ? help_timed_call : help_call);
    const Code return_helper = write_helper_routine(code, help_timed_return);
    for (const Arrival arrival : {Arrival::call, Arrival::side_entry, Arrival::uncounted}) {
        for (const bool makes_frame : {true, false}) {
            for (const bool keeps_flags : {false, true}) {
                entrances[kind_of(makes_frame, keeps_flags, arrival)] =
                    write_entrance(code, {makes_frame, keeps_flags}, arrival, call_helper);
            }
        }
    }
    returns = {write_return(code, false, return_helper), write_return(code, true, return_helper)};
}

Code entrance_routine(bool makes_frame, bool keeps_flags, Arrival arrival) {
    return entrances[kind_of(makes_frame, keeps_flags, arrival)];
}

Code return_routine_for(bool is_counted) { return returns[is_counted ? 1 : 0]; }

void arrive(Thread& thread, uint32_t call, Frame* frame, Arrival arrival) {
    const uint32_t caller = enter_context(thread, call);
    if (frame != nullptr) frame->caller = caller;
    if (arrival == Arrival::call) ++shared_node(thread, running_context(thread)).calls;
    if (settings.measures_time) time_arrival(thread, caller, frame, arrival == Arrival::call);
}

void depart(Thread& thread, const Frame& frame) {
    if (settings.measures_time) time_return(thread, frame);
    running_context(thread) = frame.caller;
}

}  // namespace sonde::translator
