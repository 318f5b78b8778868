#include "agent/crashes.h"

#include <algorithm>
#include <csignal>

#include "agent/allocation.h"
#include "agent/dynamic_symbols.h"
#include "agent/memory.h"
#include "agent/start.h"
#include "agent/timer.h"

namespace sonde::agent {
namespace {

constexpr std::array fatal_signals = {SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS};

// A handler of the program's runs on it too, if it asks for a signal stack and has set none up.
constexpr size_t signal_stack_bytes = 256 << 10;

struct SignalStack {
    std::atomic<bool> is_taken;
    void* memory;
};

struct {
    int (*sigaction)(int, const struct sigaction*, struct sigaction*);
    decltype(::signal)* signal;
    decltype(::signal)* sysv_signal;
    decltype(::sigaltstack)* sigaltstack;
} next;

bool is_watching = false;
constinit std::array<struct sigaction, SIGSYS + 1> default_actions{};  // As the program set them.
// Few enough not to matter against the limit on a process's mappings.
constinit std::array<SignalStack, 1024> signal_stacks{};
constinit thread_local SignalStack* own_stack = nullptr;

void on_crash(int number, siginfo_t* info, void* context) {
    if (Thread* thread = thread_for_signal()) {
        const unwind::Registers registers = registers_of(*static_cast<ucontext_t*>(context));
        record_sample(*thread, registers, 0);
        wire::Request request{
            .kind = wire::Request::Kind::crash,
            .signal = number,
            .signal_code = info->si_code,
            .fault_address = info->si_code > 0 ? reinterpret_cast<uint64_t>(info->si_addr) : 0};
        request.registers[unwind::sp_register] = registers.sp();
        thread->ring.send_bytes(wire::Kind::request, &request, sizeof request);
        thread->ring.wait_until_read();
    }
    // It arrives again once this returns, so a core file shows the program as it was.
    next.sigaction(number, &default_actions[number], nullptr);
    wire::system_call(SYS_rt_tgsigqueueinfo, wire::system_call(SYS_getpid),
                      wire::system_call(SYS_gettid), number, info);
}

bool is_ours(sighandler_t handler) {
    return reinterpret_cast<void*>(handler) == reinterpret_cast<void*>(on_crash);
}

void take_over_if_default(int number) {
    struct sigaction action {};
    if (!is_watching || std::ranges::count(fatal_signals, number) == 0 ||
        next.sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) {
        return;
    }
    default_actions[number] = action;
    action.sa_sigaction = on_crash;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    action.sa_mask.__val[0] = ~0UL;
    next.sigaction(number, &action, nullptr);
}

sighandler_t set_handler(decltype(::signal)*& function, int number, sighandler_t handler) {
    ensure_started();
    const sighandler_t old = function(number, handler);
    if (old != SIG_ERR) take_over_if_default(number);
    return is_ours(old) ? SIG_DFL : old;
}

void use_own_stack() {
    const stack_t stack{.ss_sp = own_stack->memory, .ss_size = signal_stack_bytes};
    wire::system_call(SYS_sigaltstack, &stack, nullptr);
}

}  // namespace

void find_signal_functions() {
    bind(next.sigaction, find_next("sigaction"));
    bind(next.signal, find_next("signal"));
    bind(next.sysv_signal, find_next("__sysv_signal"));
    bind(next.sigaltstack, find_next("sigaltstack"));
}

void watch_for_crashes() {
    is_watching = true;
    for (const int number : fatal_signals) take_over_if_default(number);
    give_signal_stack();
}

void give_signal_stack() {
    if (!is_watching) return;
    for (SignalStack& stack : signal_stacks) {
        if (stack.is_taken.load() || stack.is_taken.exchange(true)) continue;
        if (stack.memory == nullptr) stack.memory = allocate_own(signal_stack_bytes, Guard::below);
        if (stack.memory == nullptr) return stack.is_taken.store(false);
        own_stack = &stack;
        return use_own_stack();
    }
}

void take_back_signal_stack() {
    stack_t current{};
    if (own_stack == nullptr || wire::system_call(SYS_sigaltstack, nullptr, &current) != 0) return;
    const stack_t none{.ss_flags = SS_DISABLE};
    if (current.ss_sp == own_stack->memory &&
        wire::system_call(SYS_sigaltstack, &none, nullptr) != 0)
        return;
    own_stack->is_taken = false;
    own_stack = nullptr;
}

void unlock_signal_stacks() {
    for (const SignalStack& stack : signal_stacks) {
        if (stack.memory != nullptr) unlock_own(stack.memory);
    }
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)
extern "C" {

[[gnu::visibility("default")]] int sigaction(int number, const struct sigaction* action,
                                             struct sigaction* old) noexcept {
    ensure_started();
    const int result = next.sigaction(number, action, old);
    if (result != 0) return result;
    if (old != nullptr && is_ours(old->sa_handler) && number <= SIGSYS)
        *old = default_actions[number];
    if (action != nullptr) take_over_if_default(number);
    return 0;
}

[[gnu::visibility("default")]] sighandler_t signal(int number, sighandler_t handler) noexcept {
    return set_handler(next.signal, number, handler);
}

// What `signal` is in a program that is built as strict ISO C.
[[gnu::visibility("default")]] sighandler_t __sysv_signal(int number,
                                                          sighandler_t handler) noexcept {
    return set_handler(next.sysv_signal, number, handler);
}

[[gnu::visibility("default")]] int sigaltstack(const stack_t* stack, stack_t* old) noexcept {
    ensure_started();
    const int result = next.sigaltstack(stack, old);
    if (result != 0 || own_stack == nullptr) return result;
    if (old != nullptr && old->ss_sp == own_stack->memory) *old = {.ss_flags = SS_DISABLE};
    if (stack != nullptr && (stack->ss_flags & SS_DISABLE) != 0) use_own_stack();
    return 0;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)

}  // namespace sonde::agent
