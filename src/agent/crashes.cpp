#include "agent/crashes.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "agent/allocation.h"
#include "agent/dynamic_symbols.h"
#include "agent/live_stack.h"
#include "agent/signal_mask.h"
#include "agent/signal_stacks.h"
#include "agent/start.h"
#include "agent/timer.h"

namespace sonde::agent {
namespace {

constexpr std::array fatal_signals = {SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS};

using Handler = void(int, siginfo_t*, void*);

struct {
    int (*sigaction)(int, const struct sigaction*, struct sigaction*);
    decltype(::signal)* signal;
    decltype(::signal)* sysv_signal;
    decltype(::signal)* sigset;
    void (*abort)();
} next;

bool is_watching = false;
constinit std::array<Handler*, SIGSYS + 1> wrapped_handlers{};
constinit std::array<struct sigaction, SIGSYS + 1> default_actions{};  // As the program set them.

[[gnu::noinline]] void report_crash(const unwind::Registers& registers, int number, int code,
                                    void* address,
                                    wire::Request::Kind kind = wire::Request::Kind::crash) {
    Thread* thread = thread_for_signal();
    if (thread == nullptr) return;
    record_sample(*thread, registers, 0);
    wire::Request request{.kind = kind,
                          .signal = number,
                          .signal_code = code,
                          .fault_address = code > 0 ? reinterpret_cast<uint64_t>(address) : 0};
    request.registers[unwind::sp_register] = registers.sp();
    thread->ring.send_bytes(wire::Kind::request, &request, sizeof request);
    thread->ring.wait_until_read();
}

void on_crash(int number, siginfo_t* info, void* context) {
    on_own_stack([&] {
        report_crash(registers_of(*static_cast<ucontext_t*>(context)), number, info->si_code,
                     info->si_addr);
        // It arrives again once this returns, so a core file shows the program as it was.
        next.sigaction(number, &default_actions[number], nullptr);
        wire::system_call(SYS_rt_tgsigqueueinfo, wire::system_call(SYS_getpid),
                          wire::system_call(SYS_gettid), number, info);
    });
}

void take_over_if_default(int number);

// If the program's handler returns, glibc's `abort` restores the default action out of Sonde's
// sight, and raises the signal again.
[[gnu::noinline]] void report_handled_abort(const ucontext_t& context) {
    const uint64_t mask = block_all_signals();
    on_own_stack([&] {
        report_crash(registers_of(context), SIGABRT, SI_TKILL, nullptr,
                     wire::Request::Kind::handled_abort);
    });
    set_signal_mask(mask);
}

// Stands in for a handler of SIGABRT, or for one that runs only once, after which the kernel
// restores the default action. It ends in a jump, so the handler's own backtrace is as usual.
void on_handled_signal(int number, siginfo_t* info, void* context) {
    auto* const handler = wrapped_handlers[number];
    take_over_if_default(number);
    if (number == SIGABRT && own_signal_stack() != 0) {
        report_handled_abort(*static_cast<ucontext_t*>(context));
    }
    handler(number, info, context);
}

bool is(sighandler_t handler, Handler* ours) {
    return reinterpret_cast<void*>(handler) == reinterpret_cast<void*>(ours);
}

[[gnu::noinline]] void take_over_if_default(int number) {
    struct sigaction action {};
    if (!is_watching || std::ranges::count(fatal_signals, number) == 0 ||
        next.sigaction(number, nullptr, &action) != 0)
        return;
    if (action.sa_handler == SIG_DFL) {
        default_actions[number] = action;
        action.sa_sigaction = on_crash;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK;
        action.sa_mask.__val[0] = ~0UL;
    } else if (((action.sa_flags & SA_RESETHAND) != 0 || number == SIGABRT) &&
               action.sa_handler != SIG_IGN && action.sa_sigaction != on_handled_signal) {
        wrapped_handlers[number] = std::exchange(action.sa_sigaction, on_handled_signal);
    } else {
        return;
    }
    next.sigaction(number, &action, nullptr);
}

// Call it before the action is taken over again.
sighandler_t as_program_set_it(int number, sighandler_t handler) {
    if (is(handler, on_handled_signal))
        return reinterpret_cast<sighandler_t>(reinterpret_cast<void*>(wrapped_handlers[number]));
    return is(handler, on_crash) ? SIG_DFL : handler;
}

sighandler_t set_handler(decltype(::signal)*& function, int number, sighandler_t handler) {
    ensure_started();
    const sighandler_t old = as_program_set_it(number, function(number, handler));
    if (old != SIG_ERR) take_over_if_default(number);
    return old;
}

}  // namespace

void find_signal_functions() {
    find_signal_stack_function();
    bind(next.sigaction, find_next("sigaction"));
    bind(next.signal, find_next("signal"));
    bind(next.sysv_signal, find_next("__sysv_signal"));
    bind(next.sigset, find_next("sigset"));
    bind(next.abort, find_next("abort"));
}

void watch_for_crashes() {
    is_watching = true;
    for (const int number : fatal_signals) take_over_if_default(number);
    lend_signal_stacks();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)
extern "C" {

[[gnu::visibility("default")]] int sigaction(int number, const struct sigaction* action,
                                             struct sigaction* old) noexcept {
    ensure_started();
    const bool wants_stack = action != nullptr && (action->sa_flags & SA_ONSTACK) != 0;
    const int result = next.sigaction(number, action, old);
    if (result != 0) return result;
    if (old != nullptr && is(old->sa_handler, on_crash) && number <= SIGSYS)
        *old = default_actions[number];
    if (old != nullptr) old->sa_handler = as_program_set_it(number, old->sa_handler);
    if (wants_stack && is_watching) stop_lending_stacks();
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

[[gnu::visibility("default"), gnu::alias("signal")]] sighandler_t bsd_signal(int,
                                                                             sighandler_t) noexcept;
[[gnu::visibility("default"), gnu::alias("signal")]] sighandler_t ssignal(int,
                                                                          sighandler_t) noexcept;
[[gnu::visibility("default"), gnu::alias("__sysv_signal")]] sighandler_t sysv_signal(
    int, sighandler_t) noexcept;

[[gnu::visibility("default")]] sighandler_t sigset(int number, sighandler_t handler) noexcept {
    return set_handler(next.sigset, number, handler);
}

// From a handler on the program's signal stack, as after a stack overflow in Rust, there may be no
// room for a second signal's frame. So the crash is reported without one.
[[gnu::visibility("default"), gnu::noreturn]] void abort() noexcept {
    ensure_started();
    if (is_watching && own_signal_stack() != 0 && is_on_programs_signal_stack()) {
        const unwind::Registers registers = own_registers();
        const uint64_t mask = block_all_signals();
        on_own_stack([&] {
            struct sigaction action {};
            if (next.sigaction(SIGABRT, nullptr, &action) != 0 || action.sa_sigaction != on_crash)
                return;
            report_crash(registers, SIGABRT, SI_TKILL, nullptr);
            next.sigaction(SIGABRT, &default_actions[SIGABRT], nullptr);
        });
        // Nor is there room for a sample's.
        set_signal_mask(mask | uint64_t{1} << (wire::sample_signal - 1));
    }
    next.abort();
    __builtin_unreachable();
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)

}  // namespace sonde::agent
