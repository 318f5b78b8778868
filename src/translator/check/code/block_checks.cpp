#include "translator/check/code/block_checks.h"

#include "translator/check/code/plain_moves.h"
#include "translator/check/code/reach.h"
#include "translator/check/code/stack_marks.h"
#include "translator/check/ending.h"
#include "translator/check/heap/allocator_calls.h"
#include "translator/check/hooks.h"
#include "translator/check/rules/propagation.h"
#include "translator/check/text/text_routines.h"
#include "translator/core/routines.h"
#include "translator/core/translate.h"

namespace sonde::translator {
namespace {

using enum Reg;
using Kind = Probe::Kind;
using wire::Hooked;

// Of the registers that a call may change, compilers count on none across these functions.
constexpr uint64_t result_registers = set_of(rax) | flags_register;

void serve_step(Thread& thread, uint64_t argument) {
    const Step& step = *reinterpret_cast<const Step*>(argument);
    thread.pc = step.address;
    if (tracks_definedness()) {
        propagate(thread, step);
    } else {
        for (const Access& access : step.all_accesses()) check_access(thread, step, access);
    }
    if (step.mnemonic == ZYDIS_MNEMONIC_WRFSBASE) {
        checking_of(thread).thread_pointer = thread.registers[step.operands[0].number];
    }
}

void serve_hook(Thread& thread, uint64_t argument) {
    const auto& hook = *reinterpret_cast<const wire::Hook*>(argument);
    thread.pc = hook.address;
    thread.is_standing_in = true;
    if (hook.is_resolver) {
        thread[rax] = hook.address + 1;
    } else if (hook.function < Hooked::exit) {
        thread[rax] = serve_allocator_call(thread, hook);
    } else if (hook.function == Hooked::exit) {
        note_exit_call(thread);
        run_original(thread);
    } else {
        thread[rax] = text_routine(hook.function)(thread);
    }
    thread.is_standing_in = false;
    if (shadow_of(thread).dirty != 0) define_registers(thread, result_registers);
}

}  // namespace

void BlockChecks::write_routines(Assembler& code) {
    step_routine_ = write_service_routine(code, serve_step);
    hook_routine_ = write_service_routine(code, serve_hook);
    start_stack_marks(code);
}

void BlockChecks::begin(const Draft& draft) {
    pointer_.forget();
    has_left_ = profiles_heap() || draft.is_replaced;
    has_probes_ = 0;
    if (has_left_) return;
    plan_probes(draft, running_thread().registers, plan_);
    for (const Probe& probe : std::span(plan_.probes.data(), plan_.count))
        has_probes_ |= uint64_t{1} << probe.instruction;
}

void BlockChecks::write_probes(Checkpoint& point, uint32_t index, Probe::Kind first,
                               Probe::Kind last) {
    if ((has_probes_ >> index & 1) == 0) return;
    for (const Probe& probe : std::span(plan_.probes.data(), plan_.count)) {
        if (probe.instruction == index && probe.kind >= first && probe.kind <= last)
            write_probe(point, pointer_, probe);
    }
}

void BlockChecks::write_tests(Checkpoint& point, const Draft& draft, uint32_t index) {
    const bool is_careful = draft.variant == careful_variant;
    if ((plan_.needs_step >> index & 1) != 0) {
        has_left_ = !is_careful;
        return point.fail();
    }
    if (Step step; tracks_definedness() && is_careful && is_plain_move(draft, index, step)) {
        write_probes(point, index, Kind::aligned_hints, Kind::hints);
        return write_plain_move(point, pointer_, step, draft.live[index].at_next != 0);
    }
    if (tracks_definedness() && (is_careful || index == 0)) {
        uint64_t registers = 0;
        for (uint32_t i = index; i < (is_careful ? index + 1 : draft.count); ++i)
            registers |= registers_of(draft.instructions[i]);
        write_register_test(point, registers);
    }
    write_probes(point, index, Kind::aligned_hints, Kind::defined);
    write_probes(point, index, Kind::define, Kind::define);
}

uint16_t BlockChecks::write_before(const Draft& draft, uint32_t index) {
    if (draft.is_replaced) {
        cache.cold.align(alignof(wire::Hook));
        const Code hook = cache.cold.here();
        cache.cold.data(*find_hook(draft.address()));
        write_service_call(cache.hot, draft, hook_routine_, address_of(hook));
    }
    if (has_left_) return 0;
    const Instruction& instruction = draft.instructions[index];
    const bool is_careful = draft.variant == careful_variant;
    const bool may_have_work = is_careful || index == 0 ||
                               ((has_probes_ | plan_.needs_step) >> index & 1) != 0 ||
                               (instruction.written_registers & set_of(rsp)) != 0;
    uint16_t note = 0;
    if (may_have_work) {
        Checkpoint point(draft, index, draft.live[index].before);
        // The marks come first where they may cover what the instruction stores.
        if (index == 0) write_entry_marks(point, pointer_, draft);
        write_tests(point, draft, index);
        point.end_tests(step_routine_);
        if (is_careful) pointer_.forget();
        if (!has_left_) write_stack_marks(point, pointer_, draft, index);
        note = point.note();
    }
    pointer_.note_effects(instruction);
    return note;
}

void BlockChecks::write_after(const Draft& draft, uint32_t index) {
    if (!has_left_) write_late_stack_marks(draft, index);
}

void BlockChecks::count_instructions(const Draft& draft, uint32_t count) {
    // A return has its address in the first of the two.
    const Reg spare = draft.spares[1];
    const Mem counter = local(tool_offset + offsetof(ThreadChecking, instructions));
    cache.hot.mov(spare, counter);
    cache.hot.lea(spare, at(spare, count));
    cache.hot.mov(counter, spare);
}

}  // namespace sonde::translator
