#include "translator/kernel/signal_actions.h"

#include <cerrno>

#include "translator/core/tool.h"
#include "translator/kernel/signal_handler.h"
#include "translator/support/program_memory.h"

extern "C" void return_from_handler();

asm(R"(
    .text
return_from_handler:
    mov $15, %eax
    syscall
)");

namespace sonde::translator {
namespace {

using wire::system_call;

constexpr uint64_t has_restorer = 0x04000000;  // SA_RESTORER
constexpr uint64_t exposes_tags = 0x800;       // SA_EXPOSE_TAGBITS
constexpr uint64_t flags_for_kernel = SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT;
constexpr uint64_t known_flags = flags_for_kernel | SA_SIGINFO | SA_ONSTACK | SA_NODEFER |
                                 SA_RESETHAND | has_restorer | exposes_tags;
constexpr size_t smallest_alternate_stack = 2048;

// A child of vfork also handles these, so that none ends it while it holds its parent's locks.
constexpr SignalSet ending_signals = crash_signals | signal_bit(SIGHUP) | signal_bit(SIGINT) |
                                     signal_bit(SIGQUIT) | signal_bit(SIGTERM) |
                                     signal_bit(SIGUSR1) | signal_bit(SIGUSR2) |
                                     signal_bit(SIGPIPE) | signal_bit(SIGALRM);

SignalActions process_actions;

long call_sigaction(int number, const SignalAction* action, SignalAction* old) {
    return system_call(SYS_rt_sigaction, number, action, old, sizeof(SignalSet));
}

long install(const Thread& thread, int number, const SignalAction& action) {
    const bool is_handled = action.handler > ignoring_action;
    const SignalSet standing = action.handler != default_action ? fault_signals
                               : thread.is_freed_by_parent      ? ending_signals
                                                                : fatal_signals();
    if (!is_handled && (standing & signal_bit(number)) == 0) {
        return call_sigaction(number, &action, nullptr);
    }
    const SignalAction ours{address_of(on_signal),
                            (is_handled ? action.flags & flags_for_kernel : SA_RESTART) |
                                SA_SIGINFO | SA_ONSTACK | has_restorer,
                            address_of(return_from_handler), ~SignalSet{0}};
    return call_sigaction(number, &ours, nullptr);
}

template <class Visit>
void for_each_ending_signal(Thread& thread, Visit visit) {
    for (int number = 1; number <= SIGSYS; ++number) {
        if ((ending_signals & signal_bit(number)) != 0)
            visit(number, (*thread.signals.actions)[number]);
    }
}

}  // namespace

SignalSet fatal_signals() { return tool().traits.guards_program ? ending_signals : crash_signals; }

void start_signals(Thread& thread) {
    thread.signals.actions = &process_actions;
    system_call(SYS_sigaltstack, nullptr, &thread.signals.alternate_stack);
    use_signal_stack(thread);
    for_each_ending_signal(
        thread, [](int number, SignalAction& action) { call_sigaction(number, nullptr, &action); });
    install_standing_handlers(thread);
}

void use_signal_stack(Thread& thread) {
    const stack_t stack{thread.memory(signal_stack_offset), 0, signal_stack_bytes};
    system_call(SYS_sigaltstack, &stack, nullptr);
}

void install_standing_handlers(Thread& thread) {
    for_each_ending_signal(
        thread, [&](int number, const SignalAction& action) { install(thread, number, action); });
}

void show_ignored_signals(Thread& thread) {
    for_each_ending_signal(thread, [](int number, const SignalAction& action) {
        if (action.handler == ignoring_action) call_sigaction(number, &action, nullptr);
    });
}

void forget_handlers(Thread& thread) {
    for (SignalAction& action : *thread.signals.actions) {
        action = {action.handler == ignoring_action ? ignoring_action : default_action};
    }
}

long set_signal_action(Thread& thread, int number, const SignalAction& action) {
    // Ignoring a signal drops it if it is pending, also where the translator then handles it.
    if (action.handler == ignoring_action) call_sigaction(number, &action, nullptr);
    const long result = install(thread, number, action);
    if (result == 0) (*thread.signals.actions)[number] = action;
    return result;
}

long change_signal_action(Thread& thread, const SystemCall& call) {
    const auto number = static_cast<int>(call.arguments[0]);
    const uint64_t wanted = call.arguments[1];
    SignalAction action{};
    SignalAction old{};
    if (call.arguments[3] != sizeof(SignalSet)) return -EINVAL;
    if (wanted != 0 && !read_program(wanted, action)) return -EFAULT;
    action.flags &= known_flags;
    action.mask &= ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
    const Locked locked(translator_lock);
    // One that has arrived belongs to the old action.
    if (thread.has_signal) return restart_call;
    if (const long error = call_sigaction(number, nullptr, &old)) return error;
    if (old.handler == address_of(on_signal)) old = (*thread.signals.actions)[number];
    if (const long error = wanted == 0 ? 0 : set_signal_action(thread, number, action))
        return error;
    return call.arguments[2] == 0 || write_program(call.arguments[2], old) ? 0 : -EFAULT;
}

bool is_on_alternate_stack(const Thread& thread, uint64_t stack_pointer) {
    const stack_t& stack = thread.signals.alternate_stack;
    return (stack.ss_flags & stack_disarms_itself) == 0 &&
           stack_pointer - address_of(stack.ss_sp) - 1 < stack.ss_size;
}

long set_alternate_stack(Thread& thread, stack_t stack, uint64_t stack_pointer) {
    const int mode = stack.ss_flags & ~stack_disarms_itself;
    if (is_on_alternate_stack(thread, stack_pointer)) return -EPERM;
    if (mode != SS_DISABLE && mode != SS_ONSTACK && mode != 0) return -EINVAL;
    if (mode != SS_DISABLE && stack.ss_size < smallest_alternate_stack) return -ENOMEM;
    thread.signals.alternate_stack =
        mode == SS_DISABLE ? stack_t{nullptr, stack.ss_flags, 0} : stack;
    return 0;
}

long change_alternate_stack(Thread& thread, const SystemCall& call) {
    stack_t old = thread.signals.alternate_stack;
    old.ss_flags = (old.ss_flags & stack_disarms_itself) |
                   (old.ss_size == 0                                  ? SS_DISABLE
                    : is_on_alternate_stack(thread, thread[Reg::rsp]) ? SS_ONSTACK
                                                                      : 0);
    if (stack_t wanted{}; call.arguments[0] != 0) {
        if (!read_program(call.arguments[0], wanted)) return -EFAULT;
        if (const long error = set_alternate_stack(thread, wanted, thread[Reg::rsp])) return error;
    }
    return call.arguments[1] == 0 || write_program(call.arguments[1], old) ? 0 : -EFAULT;
}

}  // namespace sonde::translator
