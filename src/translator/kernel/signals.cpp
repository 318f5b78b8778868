#include "translator/kernel/signals.h"

#include <cerrno>
#include <utility>

#include "translator/core/call_stack.h"
#include "translator/core/session.h"
#include "translator/core/tool.h"
#include "translator/kernel/signal_frames.h"
#include "translator/support/program_memory.h"

namespace sonde::translator {
namespace {

using enum Reg;
using wire::system_call;

constexpr uint64_t page_fault = 14;

void send_to_self(const siginfo_t& info) {
    system_call(SYS_rt_tgsigqueueinfo, system_call(SYS_getpid), system_call(SYS_gettid),
                info.si_signo, &info);
}

void set_mask(SignalSet mask) {
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
}

void set_program_mask(Thread& thread, SignalSet mask) {
    SignalState& signals = thread.signals;
    signals.hidden_mask = tool().traits.guards_program ? mask & signal_bit(SIGSEGV) : 0;
    const siginfo_t pending = signals.hidden_pending;
    const bool is_due = pending.si_signo != 0 && (mask & signal_bit(pending.si_signo)) == 0;
    set_mask(mask & ~signals.hidden_mask);
    if (!is_due) return;
    signals.hidden_pending.si_signo = 0;
    send_to_self(pending);
}

// Leaves the translator for good.
[[noreturn]] void return_natively(Thread& thread, SignalSet mask) {
    alignas(64) std::array<std::byte, 20 << 10> vectors;
    SignalContext context = describe_context(thread);
    context.mask = mask;
    if (save_vectors(thread.signals.held.vectors, address_of(vectors.data()))) {
        context.machine.fpregs = reinterpret_cast<fpregset_t>(vectors.data());
    }
    asm volatile("mov %0, %%rsp; syscall" : : "r"(&context), "a"(SYS_rt_sigreturn) : "memory");
    __builtin_unreachable();
}

void restore_default_action(int number) {
    const SignalAction action{default_action};
    system_call(SYS_rt_sigaction, number, &action, nullptr, sizeof(SignalSet));
}

// Lets go of the held signal.
void go_on_with(Thread& thread, SignalSet mask) {
    siginfo_t& postponed = thread.signals.postponed;
    if (postponed.si_signo != 0) {
        set_mask(~SignalSet{0});
        send_to_self(postponed);
        postponed.si_signo = 0;
    }
    thread.has_signal = false;
    set_program_mask(thread, mask);
}

// The signal kills once the registers are the program's, so that a core file shows those.
[[noreturn]] void crash(Thread& thread) {
    const HeldSignal& held = thread.signals.held;
    const int number = held.info.si_signo;
    const wire::StackNumber stack = tool().before_death(thread);
    set_mask(~SignalSet{0});
    name_thread_area(thread.area());
    send(wire::MessageKind::crash,
         {bytes_of(wire::CrashMessage{thread.pc, thread[rsp], address_of(held.info.si_addr),
                                      thread.area_index, number, held.info.si_code, stack})});
    restore_default_action(number);
    send_to_self(held.info);
    return_natively(thread, ~signal_bit(number));
}

void turn_into_segmentation_fault(HeldSignal& held) {
    held.info = {};
    held.info.si_signo = SIGSEGV;
    held.info.si_code = SI_KERNEL;
    held.is_fault = true;
}

// A real fault gets the kernel to say what a frame needs. False if another signal came first.
bool hold_fault(Thread& thread) {
    constexpr uint64_t not_canonical = uint64_t{1} << 63;
    char byte = 0;
    thread.signals.is_provoking_fault = true;
    read_program(not_canonical, byte);
    thread.signals.is_provoking_fault = false;
    return thread.signals.held.is_fault;
}

SignalAction take_action(Thread& thread, int number) {
    const Locked locked(translator_lock);
    const SignalAction action = (*thread.signals.actions)[number];
    if (action.handler > ignoring_action && (action.flags & SA_RESETHAND) != 0) {
        set_signal_action(thread, number,
                          {default_action, action.flags, action.restorer, action.mask});
    }
    return action;
}

// Where fetching faults: at pc, or in the next page if the instruction starts in code.
uint64_t first_address_without_code(uint64_t pc) {
    char byte = 0;
    const Locked locked(translator_lock);
    const Region* region = find_region(pc);
    const bool is_code = region != nullptr && region->is_executable() && read_program(pc, byte);
    return is_code ? round_up(pc + 1, page_bytes) : pc;
}

}  // namespace

void deliver_held_signal(Thread& thread) {
    HeldSignal& held = thread.signals.held;
    const int number = held.info.si_signo;
    const SignalSet mask = std::exchange(thread.signals.has_waiting_mask, false)
                               ? thread.signals.waiting_mask
                               : held.mask;
    if (!held.is_fault && (thread.signals.hidden_mask & mask & signal_bit(number)) != 0) {
        thread.signals.hidden_pending = held.info;
        return go_on_with(thread, held.mask);
    }
    if (held.is_fault) tool().before_fault(thread);
    const SignalAction action = take_action(thread, number);
    if (held.is_fault && (action.handler <= ignoring_action || (mask & signal_bit(number)) != 0)) {
        crash(thread);
    }
    if (action.handler <= ignoring_action) {
        if (action.handler == default_action) {
            if ((fatal_signals() & signal_bit(number)) != 0) crash(thread);
            restore_default_action(number);
            send_to_self(held.info);
        }
        return go_on_with(thread, held.mask);
    }
    const uint64_t pc = thread.pc;
    const uint64_t stack = thread[rsp];
    if (number == SIGSYS && held.info.si_code > 0)
        held.info.si_call_addr = reinterpret_cast<void*>(pc);
    if (held.is_fault && is_in_cache(address_of(held.info.si_addr)) && number == SIGTRAP) {
        held.info.si_addr = reinterpret_cast<void*>(pc);
    }
    if (!push_signal_frame(thread, action)) {
        turn_into_segmentation_fault(held);
        if (number == SIGSEGV) crash(thread);
        return;
    }
    {
        const Locked locked(translator_lock);
        enter_signal_handler(thread, pc, stack, action.restorer);
    }
    go_on_with(thread,
               mask | action.mask | ((action.flags & SA_NODEFER) != 0 ? 0 : signal_bit(number)));
}

long return_from_signal(Thread& thread) {
    SignalSet mask = 0;
    if (!block_signals(thread, mask)) return restart_call;
    const bool is_good = pop_signal_frame(thread, mask);
    if (is_good) {
        const Locked locked(translator_lock);
        follow_leap(thread, 0);
    }
    restore_signals(thread, mask);
    if (!is_good && hold_fault(thread)) turn_into_segmentation_fault(thread.signals.held);
    return keep_registers;
}

void raise_fetch_fault(Thread& thread) {
    constexpr uint64_t fetch_by_user = 0x14;
    const uint64_t address = first_address_without_code(thread.pc);
    if (!hold_fault(thread) ||
        static_cast<int64_t>(address << 16) >> 16 != static_cast<int64_t>(address))
        return;
    unsigned char residence = 0;
    const bool is_mapped =
        wire::system_call(SYS_mincore, round_down(address, page_bytes), 1, &residence) == 0;
    const Locked locked(translator_lock);
    const Region* region = find_region(address);
    const bool is_past_file = region != nullptr && region->is_executable();
    HeldSignal& held = thread.signals.held;
    held.info.si_signo = is_past_file ? SIGBUS : SIGSEGV;
    held.info.si_code = is_past_file ? int{BUS_ADRERR} : is_mapped ? SEGV_ACCERR : SEGV_MAPERR;
    held.info.si_addr = reinterpret_cast<void*>(address);
    held.trap = page_fault;
    held.error = fetch_by_user | (residence & 1);
    held.fault_address = address;
}

bool block_signals(Thread& thread, SignalSet& mask) {
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, &blockable_signals, &mask, sizeof mask);
    mask |= thread.signals.hidden_mask;
    return !thread.has_signal;
}

void restore_signals(Thread& thread, SignalSet mask) {
    if (thread.has_signal) {
        thread.signals.held.mask = mask;
    } else {
        set_program_mask(thread, mask);
    }
}

long change_signal_mask(Thread& thread, const SystemCall& call) {
    const auto& [how, wanted, old, size, unused, also_unused] = call.arguments;
    if (!tool().traits.guards_program) return pass_to_kernel(thread, call);
    SignalSet change = 0;
    SignalSet mask = 0;
    if (size != sizeof mask) return -EINVAL;
    if (wanted != 0 && !read_program(wanted, change)) return -EFAULT;
    const auto action = static_cast<int>(wanted == 0 ? SIG_BLOCK : how);
    if (action != SIG_BLOCK && action != SIG_UNBLOCK && action != SIG_SETMASK) return -EINVAL;
    if (!block_signals(thread, mask)) return restart_call;
    restore_signals(thread, action == SIG_BLOCK     ? mask | change
                            : action == SIG_UNBLOCK ? mask & ~change
                                                    : change);
    return old == 0 || write_program(old, mask) ? 0 : -EFAULT;
}

void show_blocked_faults(Thread& thread) {
    const SignalSet hidden = thread.signals.hidden_mask;
    if (hidden != 0) system_call(SYS_rt_sigprocmask, SIG_BLOCK, &hidden, nullptr, sizeof hidden);
}

void hide_blocked_faults(Thread& thread) {
    SignalSet mask = 0;
    if (tool().traits.guards_program && block_signals(thread, mask)) restore_signals(thread, mask);
}

// SIGSTOP cannot be kept pending until the registers are in place, but SIGTSTP can. In an orphaned
// process group the kernel would drop it, so the process gets a group of its own.
void stop_natively(Thread& thread) {
    while (!hold_fault(thread)) thread.has_signal = false;
    set_mask(~SignalSet{0});
    system_call(SYS_setpgid, 0, 0);
    restore_default_action(SIGTSTP);
    for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP})
        restore_default_action(number);
    system_call(SYS_tgkill, system_call(SYS_getpid), system_call(SYS_gettid), SIGTSTP);
    thread.signals.held.is_fault = false;
    return_natively(thread, ~signal_bit(SIGTSTP));
}

void raise_access_fault(Thread& thread, uint64_t address) {
    if (thread.has_signal || !hold_fault(thread)) return;
    HeldSignal& held = thread.signals.held;
    held.info.si_code = SEGV_MAPERR;
    held.info.si_addr = reinterpret_cast<void*>(address);
    held.trap = page_fault;
    held.fault_address = address;
}

long wait_with_mask(Thread& thread, const SystemCall& call, size_t index) {
    uint64_t address = call.arguments[index];
    const long result = pass_to_kernel(thread, call);
    if (result != -EINTR || !thread.has_signal) return result;
    if (index + 1 == call.arguments.size() && address != 0 && !read_program(address, address))
        return result;
    thread.signals.has_waiting_mask =
        address != 0 && read_program(address, thread.signals.waiting_mask);
    return result;
}

}  // namespace sonde::translator
