#include "translator/core/routines.h"

#include "translator/core/dispatcher.h"
#include "translator/core/tool.h"

namespace sonde::translator {

Routines routines;

namespace {

using enum Reg;

constexpr uint8_t overflow_bit = 11;
constexpr auto frame_bytes = static_cast<int32_t>(sizeof(Frame));

void call_function(Assembler& code, uint64_t function) {
    code.mov(rdi, slot::self);
    code.mov(rax, function);
    code.call(rax);
}

// A signal that came while C++ ran is still held. With the trap flag set, the handler gets to look
// again after each instruction. `flags` are about to be popped.
void arm_if_signal_is_held(Assembler& code, const Mem& flags) {
    code.cmp(slot::has_signal, 0, Width::byte);
    const Code none_held = code.jump_near_if(Condition::equal);
    code.bit_or(flags, trap_flag);
    code.bind_near(none_held);
}

template <class Move>
void for_each_register_but_rsp(Move move) {
    for (uint8_t number = 0; number < 16; ++number) {
        if (Reg{number} != rsp) move(Reg{number});
    }
}

bool is_parked(Reg reg) { return (parked_registers & set_of(reg)) != 0; }

void set_aside(Assembler& code, std::initializer_list<Reg> registers) {
    for (const Reg reg : registers) {
        if (!is_parked(reg)) code.mov(slot::of(reg), reg);
    }
}

// Keeps the program's flags, and sets those that C++ expects. It pushes one word, and uses rax.
void enter_own_code(Assembler& code) {
    code.pushf();
    code.mov(rax, at(rsp));
    code.bit_and(rax, ~trap_flag);
    code.mov(slot::flags, rax);
    code.bit_and(rax, direction_flag | alignment_check_flag);
    const Code are_usual = code.jump_near_if(Condition::equal);
    code.bit_and(at(rsp), ~(direction_flag | alignment_check_flag));
    code.popf();
    code.push(rax);
    code.bind_near(are_usual);
}

void write_exit(Assembler& code) {
    Jump has_stored_stack;
    if (has_stack_in_r10) {
        routines.exit_from_frames = code.here();
        code.mov(slot::of(rsp), r10);
        has_stored_stack = code.jmp();
    }
    routines.exit_unparked = code.here();
    for_each_register(parked_registers, [&](Reg reg) { code.mov(slot::of(reg), reg); });
    const Jump has_parked = code.jmp();
    routines.exit_from_site = code.here();
    code.mov(rax, slot::short_flags, Width::half);
    code.flags_from_ax();
    code.mov(rax, slot::of(rax));
    code.bind(has_parked);
    routines.exit = code.here();
    code.mov(slot::of(rsp), rsp);
    has_stack_in_r10 ? code.bind(has_stored_stack) : void(routines.exit_from_frames = code.here());
    for_each_register_but_rsp([&](Reg reg) { set_aside(code, {reg}); });
    code.mov(rsp, slot::own_stack);
    enter_own_code(code);
}

void write_dispatch(Assembler& code) {
    routines.dispatch = code.here();
    code.mov(rsp, slot::own_stack);
    call_function(code, address_of(dispatch));
    code.mov(slot::next_code, rax);
    code.push(slot::flags);
    arm_if_signal_is_held(code, at(rsp));
    for_each_register_but_rsp([&](Reg reg) { code.mov(reg, slot::of(reg)); });
    if (has_stack_in_r10) code.mov(r10, slot::of(rsp));
    code.popf();
    code.jmp(slot::next_code);
}

void restore(Assembler& code, std::initializer_list<Reg> registers) {
    for (const Reg reg : registers) {
        if (!is_parked(reg)) code.mov(reg, slot::of(reg));
    }
}

Mem frame_field(size_t offset) { return at(rsp, static_cast<int64_t>(offset)); }

}  // namespace

void write_routines(Assembler& code) {
    const size_t borrowed_registers = tool().traits.borrowed_registers;
    has_stack_in_r10 = !tool().traits.has_contexts;
    parked_registers =
        (borrowed_registers > 0 ? set_of(r11) : 0) | (borrowed_registers > 1 ? set_of(r10) : 0);
    write_exit(code);
    write_dispatch(code);
    routines.odd_return_with_flags = code.here();
    code.flags_from_ax();
    code.mov(rax, slot::of(rax));
    routines.any_continuation = routines.odd_return = code.here();
    if (has_stack_in_r10) code.mov(slot::pc, r11);
    code.mov(slot::exit, has_stack_in_r10 ? exit_for_odd_return : exit_to_pc, Width::half);
    code.jmp(routines.exit_from_frames);
}

Code CallRoutine::begin(Assembler& code) const {
    code.align(64);
    const Code start = code.here();
    set_aside(code, {rax, r10, r11});
    if (keeps_flags) {
        code.flags_to_ax();
        code.mov(slot::short_flags, rax, Width::half);
    }
    if (makes_frame) {
        code.mov(rax, slot::of(rsp));
        code.mov(r10, at(rax));
        code.mov(field(offsetof(Frame, return_address)), r10);
        code.add(rax, 8);
        code.mov(field(offsetof(Frame, stack)), rax);
    }
    return start;
}

void CallRoutine::end(Assembler& code) const {
    Jump is_full;
    Code resumed = nullptr;
    if (makes_frame) {
        code.lea(rax, field(0));
        code.cmp(rax, slot::top_limit);
        is_full = code.jump_if(Condition::below);
        resumed = code.here();
        code.mov(slot::top, rax);
    }
    if (keeps_flags) {
        code.mov(rax, slot::short_flags, Width::half);
        code.flags_from_ax();
    }
    restore(code, {rax, r10, r11});
    code.ret();
    if (!makes_frame) return;
    // The frames are forgotten. Returns then match none, and the dispatcher follows them.
    code.bind(is_full);
    code.mov(rax, slot::bottom);
    code.jmp(resumed);
}

void CallRoutine::call_helper(Assembler& code, Code helper, int32_t argument) {
    code.lea(rsp, field(0));
    code.push(argument);
    code.call(helper);
    code.lea(rsp, frame_field(offsetof(Frame, continuation)));
}

Code ReturnRoutine::begin(Assembler& code) {
    code.align(64);
    const Code start = code.here();
    code.mov(slot::of(rsp), rsp);
    code.mov(slot::pc, rcx);
    set_aside(code, {rax, r10, r11});
    code.flags_to_ax();
    return start;
}

void ReturnRoutine::match_frame(Assembler& code) {
    code.mov(r10, rsp);
    code.mov(rsp, slot::top);
    code.mov(rcx, slot::pc);
    code.cmp(rcx, frame_field(offsetof(Frame, return_address)));
    other_address_ = code.jump_if(Condition::not_equal);
    code.cmp(r10, frame_field(offsetof(Frame, stack)));
    other_stack_ = code.jump_if(Condition::not_equal);
    matched_ = code.here();
}

void ReturnRoutine::end(Assembler& code) const {
    code.lea(rcx, at(rsp, frame_bytes));
    code.mov(slot::top, rcx);
    code.lea(rsp, frame_field(offsetof(Frame, continuation)));
    code.flags_from_ax();
    restore(code, {rax, rcx, r10, r11});
    code.ret();

    // A callee that pops its own arguments leaves rsp higher, but within its caller's frame.
    code.bind(other_stack_);
    const Code is_lower = code.jump_near_if(Condition::below);
    code.cmp(r10, frame_field(sizeof(Frame) + offsetof(Frame, stack)));
    code.jump_if(Condition::below, matched_);
    code.bind_near(is_lower);
    code.bind(other_address_);
    code.flags_from_ax();
    restore(code, {rax, rcx, r10, r11});
    code.mov(slot::exit, exit_for_odd_return, Width::half);
    code.jmp(routines.exit_from_frames);
}

Code write_helper_routine(Assembler& code, Helper helper) {
    constexpr std::array saved = {rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11};
    code.align(16);
    const Code start = code.here();
    for (const Reg reg : saved) code.push(reg);
    // The stack is not aligned, which only vector instructions would mind.
    code.mov(rsi, at(rsp, 8 * (saved.size() + 1)), Width::half);
    call_function(code, address_of(helper));
    code.cmp(slot::has_signal, 0, Width::byte);
    const Jump is_held = code.jump_if(Condition::not_equal);
    const Code resumed = code.here();
    for (size_t i = saved.size(); i-- > 0;) code.pop(saved[i]);
    code.ret(8);

    code.bind(is_held);
    code.pushf();
    code.bit_or(at(rsp), trap_flag);
    code.popf();
    code.jmp(resumed);
    return start;
}

Code write_service_routine(Assembler& code, Service service) {
    constexpr std::array changed = {rax, rcx, rdx, rsi, rdi, r8, r9};
    code.align(64);
    const Code start = code.here();
    code.mov(slot::of(rsp), r10);
    for_each_register_but_rsp([&](Reg reg) { set_aside(code, {reg}); });
    enter_own_code(code);
    code.mov(rsi, r11);
    call_function(code, address_of(service));
    code.mov(r10, slot::of(rsp));
    const auto restore_changed = [&] {
        for (const Reg reg : changed) code.mov(reg, slot::of(reg));
    };
    code.test(slot::flags, direction_flag | alignment_check_flag, Width::half);
    const Jump are_unusual = code.jump_if(Condition::not_equal);
    code.cmp(slot::has_signal, 0, Width::byte);
    const Jump is_held = code.jump_if(Condition::not_equal);
    code.pop(rax);
    code.mov(rcx, slot::flags, Width::half);  // To ah, and the overflow flag to al.
    code.mov(rax, rcx);
    code.shl(rax, 8);
    code.shr(rcx, overflow_bit);
    code.bit_and(rcx, 1);
    code.bit_or(rax, rcx);
    code.flags_from_ax();
    restore_changed();
    code.ret();

    code.bind(are_unusual);
    code.bind(is_held);
    code.pop(rax);
    code.push(slot::flags);
    arm_if_signal_is_held(code, at(rsp));
    restore_changed();
    code.popf();
    code.ret();
    return start;
}

void leave_service(Thread& thread) {
    thread.exit = exit_to_pc;
    asm volatile("jmp *%0" : : "r"(routines.dispatch) : "memory");
    __builtin_unreachable();
}

void save_flags(Assembler& code, Reg spare) {
    spare == none ? code.mov(slot::of(rax), rax) : code.mov(spare, rax);
    code.flags_to_ax();
    code.mov(slot::short_flags, rax, Width::half);
    spare == none ? code.mov(rax, slot::of(rax)) : code.mov(rax, spare);
}

void restore_flags(Assembler& code, Reg spare) {
    if (spare != none) code.mov(spare, rax);
    code.mov(rax, slot::short_flags, Width::half);
    code.flags_from_ax();
    spare == none ? code.mov(rax, slot::of(rax)) : code.mov(rax, spare);
}

}  // namespace sonde::translator
