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

constexpr Reg context = r10;
constexpr Reg number = r11;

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

Mem node_field(size_t offset) { return local(nodes_offset + offset, context); }

// `number` holds the instructions that are not yet pending.
void write_settling(Assembler& code, Reg spare) {
    const auto word = [](size_t event) {
        return node_field(sizeof(wire::ContextNode) + 8 * word_of_event[event]);
    };
    code.mov(spare, pending_slot(0));
    for (size_t lane = 0; lane < lane_count; ++lane) code.add(spare, lane_slot(lane));
    code.sub(pending_slot(0), spare);
    code.add(spare, number);
    code.add(word(0), spare);
    for (uint8_t event = 1; event < wire::static_event_count; ++event) {
        if (!settings.has(wire::Counted{event})) continue;
        code.mov(spare, pending_slot(event));
        code.mov(pending_slot(event), 0);
        code.add(word(event), spare);
    }
}

// Leaves the child of the call `number` in rax, or jumps away.
Jump write_near_lookup(Assembler& code) {
    code.mov(rax, 0);
    for (size_t near = 0; near < sizeof(NearChildren); near += sizeof(NearChild)) {
        const size_t offset = offsetof(wire::ContextNode, private_to_target) + near;
        code.cmp(number, node_field(offset + offsetof(NearChild, call)), Width::half);
        code.move_if(Condition::equal, rax, node_field(offset + offsetof(NearChild, context)));
    }
    code.cmp(rax, 0, Width::half);
    return code.jump_if(Condition::equal);
}

// The same for the hash table. It jumps to `found`, or goes on.
void write_far_lookup(Assembler& code, Code found) {
    const size_t last_near =
        offsetof(wire::ContextNode, private_to_target) + sizeof(NearChildren) - sizeof(NearChild);
    code.cmp(node_field(last_near), 0, Width::half);
    const Jump has_room = code.jump_if(Condition::equal);
    code.shl(context, 32);
    code.bit_or(number, context);
    code.mov(context, number);
    code.imul(context, add_literal(golden_ratio));
    code.shr(context, child_hash_shift);
    const Code probe = code.here();
    code.bit_and(context, counting_slot(offsetof(Counting, child_mask)), Width::half);
    code.mov(rax, local(children_offset + offsetof(Child, context), context), Width::half);
    code.cmp(number, local(children_offset + offsetof(Child, key), context));
    code.jump_if(Condition::equal, found);
    code.add(context, static_cast<int32_t>(sizeof(Child)), Width::half);
    code.cmp(rax, 0, Width::half);
    code.jump_if(Condition::not_equal, probe);
    code.bind(has_room);
}

Code write_entrance(Assembler& code, const CallRoutine& routine, Arrival arrival, Code helper) {
    const Mem tag = CallRoutine::field(offsetof(Frame, tag));
    const auto kind =
        static_cast<int32_t>(kind_of(routine.makes_frame, routine.keeps_flags, arrival));
    const Code start = routine.begin(code);
    code.mov(context, running_slot, Width::half);
    if (arrival != Arrival::uncounted) {
        code.mov(number, at(tag.base, tag.offset + 3), Width::byte);
        write_settling(code, rax);
    }
    if (settings.measures_time) {
        CallRoutine::call_helper(code, helper, kind);
        routine.end(code);
        return start;
    }
    code.mov(number, tag, Width::half);
    code.bit_and(number, tag_number_mask, Width::half);
    if (routine.makes_frame)
        code.mov(CallRoutine::field(offsetof(Frame, caller)), context, Width::half);
    const Jump is_not_near = write_near_lookup(code);
    const Code found = code.here();
    code.mov(running_slot, rax, Width::half);
    if (arrival == Arrival::call)
        code.inc(local(nodes_offset + offsetof(wire::ContextNode, calls), rax));
    const Code entered = code.here();
    routine.end(code);

    code.bind(is_not_near);
    write_far_lookup(code, found);
    CallRoutine::call_helper(code, helper, kind);
    code.jmp(entered);
    return start;
}

Code write_return(Assembler& code, bool is_counted, Code timed_helper) {
    ReturnRoutine routine;
    const Code start = routine.begin(code);
    if (is_counted) {
        code.mov(number, slot::return_tag, Width::half);
        code.mov(rcx, number, Width::half);
        code.bit_and(rcx, tag_number_mask, Width::half);
        Mem counter = counter_slot(0);
        counter.index = rcx;
        counter.scale = 8;
        code.inc(counter);
        code.shr(number, tag_number_bits);
        code.mov(context, running_slot, Width::half);
        write_settling(code, rcx);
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
