#include "translator/count/count_tool.h"

#include "translator/core/session.h"
#include "translator/count/branch_model.h"
#include "translator/count/cache_checks.h"
#include "translator/count/cache_model.h"
#include "translator/count/calls.h"
#include "translator/count/contexts.h"
#include "translator/count/entrances.h"
#include "translator/count/repeats.h"
#include "translator/count/requests.h"
#include "translator/count/timing.h"

namespace sonde::translator {
namespace {

using Then = BlockExit::Then;

// Adds to words of the thread's memory, through a register where the flags must stay.
class Adder {
public:
    Adder(bool keeps_flags, Reg borrowed) : keeps_flags_(keeps_flags), spare_(borrowed) {}
    Adder(const Adder&) = delete;
    Adder& operator=(const Adder&) = delete;

    ~Adder() {
        if (spare_ == Reg::rax) cache.hot.mov(spare_, slot::of(spare_));
    }

    void add(const Mem& word, int32_t amount) {
        Assembler& code = cache.hot;
        if (amount == 0) return;
        if (!keeps_flags_) return amount == 1 ? code.inc(word) : code.add(word, amount);
        if (spare_ == Reg::none) {
            spare_ = Reg::rax;
            code.mov(slot::of(spare_), spare_);
        }
        code.mov(spare_, word);
        code.lea(spare_, at(spare_, amount));
        code.mov(word, spare_);
    }

private:
    bool keeps_flags_;
    Reg spare_;
};

Variant variant_after(const Edge& edge, Variant variant) {
    return variant == waiting_variant && edge.callee.is_selected ? counted_variant : variant;
}

Arrival arrival_by(const Edge& edge, Variant variant) {
    if (variant_after(edge, variant) != counted_variant) return Arrival::uncounted;
    return edge.kind == Edge::Kind::side_entry ? Arrival::side_entry : Arrival::call;
}

class CountTool final : public Tool {
public:
    void start() override {
        if (settings.simulates_caches) {
            start_cache_model();
            start_cache_checks(cache.hot);
        }
        if (settings.simulates_branches) start_branch_model(cache.hot);
        start_calls();
        start_requests();
        start_contexts();
        write_entrances(cache.hot);
        start_repeats(cache.hot);
        if (settings.measures_time) write_calibration(cache.hot);
    }

    bool has_room_for_block() const override { return counters_.has_room(); }
    uint32_t begin_block(Draft& draft) override { return counters_.begin(draft); }
    void end_block(Draft& /*draft*/) override { counters_.send_block(); }
    void forget_blocks() override { counters_.forget_all(); }

    uint16_t before_instruction(Draft& draft, uint32_t index) override {
        const Instruction& instruction = draft.instructions[index];
        const uint16_t note = note_of(instruction);
        counters_.add_instruction(instruction.size, note);
        if (settings.simulates_caches) write_cache_checks(draft, index, counters_);
        if (instruction.is_repeated) write_before_repeat(draft, index, counters_);
        return note;
    }

    void after_instruction(Draft& draft, uint32_t index) override {
        if (draft.instructions[index].is_repeated) write_after_repeat(draft, index);
    }

    void after_branch(Draft& draft, uint32_t index, bool is_taken) override {
        if (settings.simulates_branches) write_conditional_check(draft, index, is_taken, counters_);
    }

    void after_indirect_transfer(Draft& draft, uint32_t index) override {
        if (settings.simulates_branches) write_indirect_check(draft, index, counters_);
    }

    uint32_t leave_block(Draft& draft, const BlockExit& exit) override {
        if (draft.variant != counted_variant) return 0;
        const uint32_t counter = counters_.add_exit(exit.instruction, exit.is_jump);
        const StaticEvents& events = counters_.total_through(exit.instruction);
        const uint32_t carried = exit.then == Then::link ? 0 : events[0];
        Adder adder(exit.keeps_flags, draft.spares[0]);
        if (exit.then == Then::return_routine) {
            cache.hot.mov(slot::return_tag,
                          static_cast<int32_t>(counter | carried << tag_number_bits), Width::half);
        } else {
            adder.add(counter_slot(counter), 1);
        }
        if (carried == 0) adder.add(lane_slot(counter % lane_count), events[0]);
        for (size_t event = 1; event < events.size(); ++event) {
            adder.add(pending_slot(event), events[event]);
        }
        return carried;
    }

    Entrance plan_entrance(const Edge& edge, Variant variant, uint32_t carried,
                           bool keeps_flags) override {
        return {
            entrance_routine(edge.kind == Edge::Kind::call, keeps_flags, arrival_by(edge, variant)),
            static_cast<int32_t>((number_call(call_of(edge)) + 1) | carried << tag_number_bits),
            variant_after(edge, variant)};
    }

    Code return_routine(Variant variant) const override {
        return return_routine_for(variant == counted_variant);
    }

    void start_thread(Thread& thread) override {
        open_contexts(thread);
        if (settings.simulates_caches) open_cache_model(thread);
        if (settings.measures_time) calibrate(thread);
    }

    Variant variant_for(Thread& thread, Variant /*linked*/) override {
        if (!is_switched_on(thread)) return stopped_variant;
        const bool waits =
            settings.has_selection && !context_at(thread, running_context(thread)).is_selected;
        return waits ? waiting_variant : counted_variant;
    }

    void enter(Thread& thread, const Edge& edge, Frame* frame) override {
        settle_pending(thread);
        arrive(thread, number_call(call_of(edge)), frame, arrival_by(edge, variant_for(thread, 0)));
    }

    void leave(Thread& thread, const Frame& frame) override {
        settle_pending(thread);
        depart(thread, frame);
    }

    bool save_calls(Thread& thread, Table<Frame>& calls) override {
        uint32_t offset = running_context(thread);
        for (const Frame* frame = thread.top; calls.room() > 0;) {
            const Context& context = context_at(thread, offset);
            if (context.depth == 0) return frame == thread.bottom;
            const bool has_frame = context.tail_calls == 0 && frame != thread.bottom;
            Frame& call = calls.add(has_frame ? *frame++ : Frame{.started = context.started});
            call.tag = context.call;
            call.started = shift_start(call.started, -counting_of(thread).clock);
            offset = has_frame ? call.caller : offset_of_context(thread, context.parent);
        }
        return false;
    }

    void restore_call(Thread& thread, Frame& call) override {
        call.caller = enter_context(thread, call.tag);
        call.started = shift_start(call.started, counting_of(thread).clock);
        context_at(thread, running_context(thread)).started = call.started;
    }

    void leave_stack(Thread& thread) override {
        settle_pending(thread);
        running_context(thread) = offset_of_context(thread, 0);
    }

    void cut_block(Thread& thread, const Block& block, uint32_t instruction) override {
        const auto places = places_of(block);
        if (is_repeated(places[instruction].note)) count_cut_repeat(thread);
        finish_last_level(thread);
        if (block.note == no_counter || instruction == 0) return;
        for (const Place& place : places.first(instruction)) {
            const StaticEvents events = events_of(place.note);
            for (size_t event = 0; event < events.size(); ++event)
                thread.area().counts.pending[event] += events[event];
        }
        if (thread.area_index == no_area) return;
        send(wire::MessageKind::cut,
             {bytes_of(wire::CutMessage{thread.area_index, block.note, instruction})});
    }

    void serve(Thread& thread, Request& request) override {
        settle_pending(thread);
        serve_counting_request(thread, request);
    }

    void pause(Thread& thread) override {
        finish_last_level(thread);
        if (!settings.measures_time) return;
        stop_clock(thread, false);
        thread.area().counts.is_in_system_call = 0;
    }

    void resume(Thread& thread, bool is_for_system_call) override {
        if (!settings.measures_time) return;
        thread.area().counts.is_in_system_call = is_for_system_call ? 1 : 0;
        start_clock(thread, variant_for(thread, 0) == counted_variant);
    }

    void before_fork(Thread& thread) override {
        counting_of(thread).last_running = running_context(thread);
        calls_lock.acquire();
    }

    void after_fork(Thread& /*thread*/, bool /*is_child*/) override { calls_lock.release(); }

private:
    BlockCounters counters_;
};

constinit CountTool count_tool;

}  // namespace

Tool& choose_counting(const wire::CountSettings& chosen) {
    settings = chosen;
    for (uint8_t event = 0; event < wire::counted_event_count; ++event) {
        word_of_event[event] = settings.word_of(wire::Counted{event});
    }
    count_tool.traits.borrowed_registers = settings.simulates_caches     ? 2
                                           : settings.simulates_branches ? 1
                                                                         : 0;
    return count_tool;
}

}  // namespace sonde::translator
