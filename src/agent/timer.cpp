#include "agent/timer.h"

#include <csignal>
#include <ctime>

#include "agent/allocation.h"
#include "agent/dynamic_symbols.h"
#include "agent/kernel_action.h"
#include "agent/memory.h"
#include "agent/signal_mask.h"

namespace sonde::agent {
namespace {

constexpr uint64_t second = 1'000'000'000;

using Handler = void(int, siginfo_t*, void*);

// glibc's sigaction refuses its own signals. This is the function beneath it.
int (*set_action)(int, const struct sigaction*, struct sigaction*) = nullptr;
Handler* glibc_handler = nullptr;
// A fiber's stack may be tiny, so a signal stack is the better place where it is roomy.
int stack_flag = SA_ONSTACK;

struct OwnTimer {
    int id;
    pid_t tid;         // 0 if there is no timer. A forked child does not inherit one.
    uint64_t covered;  // The thread's CPU clock, as far as samples have accounted for it.
};

constinit thread_local OwnTimer own_timer{};

uint64_t cpu_time() {
    timespec time{};
    wire::system_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * second + time.tv_nsec;
}

void on_signal(int number, siginfo_t* info, void* context) {
    const bool is_timer = info->si_code == SI_TIMER;
    if (!is_timer && info->si_code != POLL_IN && info->si_code != POLL_HUP) {
        if (glibc_handler != nullptr) glibc_handler(number, info, context);
        return;
    }
    if (is_timer && (info->si_value.sival_ptr != session.control || !check_recorder())) {
        wire::system_call(SYS_timer_delete, info->si_timerid);
        if (own_timer.id == info->si_timerid) own_timer.tid = 0;
        return;
    }
    // Timers fire on the scheduler's tick, which may be several periods long.
    const uint64_t time = session.settings.period * (1 + (is_timer ? info->si_overrun : 0));
    if (session.control->is_paused) {
        own_timer.covered += time;
    } else if (Thread* thread = thread_for_signal()) {
        own_timer.covered += time;
        record_sample(*thread, registers_of(*static_cast<ucontext_t*>(context)), time);
    }
}

// Returns its id, or a negative number.
int start_timer(pid_t tid) {
    // The kernel's name for a thread's CPU clock, as pthread_getcpuclockid gives it.
    const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(tid) << 3 | 6);
    sigevent event{.sigev_value = {.sival_ptr = session.control},
                   .sigev_signo = wire::sample_signal,
                   .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = tid;
    int id = -1;
    const long result = wire::system_call(SYS_timer_create, clock, &event, &id);
    if (result != 0) {
        if (result != -EINVAL)
            session.control->threads_without_timer.fetch_add(1);  // Else it has ended.
        return -1;
    }
    const timespec period{static_cast<time_t>(session.settings.period / second),
                          static_cast<long>(session.settings.period % second)};
    const itimerspec schedule{period, period};
    wire::system_call(SYS_timer_settime, id, 0, &schedule, nullptr);
    return id;
}

}  // namespace

void install_sample_handler() {
    if (session.settings.period == 0) return;
    if (set_action == nullptr) bind(set_action, find_in_glibc("__libc_sigaction"));
    if (set_action == nullptr) set_action = set_kernel_action;
    struct sigaction action {};
    if (set_action(wire::sample_signal, nullptr, &action) != 0 ||
        action.sa_sigaction == on_signal) {
        return;
    }
    if ((action.sa_flags & SA_SIGINFO) != 0) glibc_handler = action.sa_sigaction;
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART | stack_flag;
    action.sa_mask.__val[0] = ~0UL;
    set_action(wire::sample_signal, &action, nullptr);
}

void keep_samples_off_signal_stacks() {
    stack_flag = 0;
    struct sigaction action {};
    if (set_action == nullptr || set_action(wire::sample_signal, nullptr, &action) != 0 ||
        action.sa_sigaction != on_signal)
        return;
    action.sa_flags &= ~SA_ONSTACK;
    set_action(wire::sample_signal, &action, nullptr);
}

void start_own_timer() {
    own_timer = {};
    if (!session.settings.uses_timers || set_action == nullptr || !check_recorder()) return;
    const auto tid = static_cast<pid_t>(wire::system_call(SYS_gettid));
    own_timer.covered = cpu_time();
    own_timer.id = start_timer(tid);
    if (own_timer.id >= 0) own_timer.tid = tid;
}

void stop_own_timer() {
    if (own_timer.tid == 0 || own_timer.tid != wire::system_call(SYS_gettid)) return;
    own_timer.tid = 0;
    wire::system_call(SYS_timer_delete, own_timer.id);
    const uint64_t now = cpu_time();
    const uint64_t mask = block_all_signals();
    Thread* thread = now > own_timer.covered ? thread_for_signal() : nullptr;
    if (thread != nullptr && thread->ring.begin(2)) {
        thread->ring.put(wire::first_word(wire::Kind::sample, 0, 0));
        thread->ring.put(wire::size_word(now - own_timer.covered, wire::keep_all));
        thread->ring.publish();
    }
    set_signal_mask(mask);
}

void discard_pending_samples() {
    const uint64_t only = 1UL << (wire::sample_signal - 1);
    const timespec at_once{};
    uint64_t pending = 0;
    while (wire::system_call(SYS_rt_sigpending, &pending, sizeof pending) == 0 &&
           (pending & only) != 0 &&
           wire::system_call(SYS_rt_sigtimedwait, &only, nullptr, &at_once, sizeof only) > 0) {
    }
}

void start_timer_of(pid_t tid) {
    if (set_action != nullptr) start_timer(tid);
}

unwind::Registers registers_of(const ucontext_t& context) {
    unwind::Registers registers;
    unsigned number = 0;
    for (const int name :
         {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8, REG_R9,
          REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP}) {
        registers.set(number++, context.uc_mcontext.gregs[name]);
    }
    return registers;
}

}  // namespace sonde::agent
