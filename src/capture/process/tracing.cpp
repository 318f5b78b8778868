#include "capture/process/tracing.h"

#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "base/descriptor.h"
#include "base/error.h"
#include "capture/clock.h"
#include "capture/process/proc.h"

namespace sonde::capture {
namespace {

constexpr profile::Time time_to_stop = 2 * second;
constexpr long restart_unless_handled = -514;  // The kernel's ERESTARTNOHAND.

}  // namespace

void as_tracer(const std::function<void()>& work) {
    std::exception_ptr failure;
    std::thread([&] {
        try {
            work();
        } catch (...) {
            failure = std::current_exception();
        }
    }).join();
    if (failure) std::rethrow_exception(failure);
}

std::optional<Tracee> Tracee::seize(pid_t tid) {
    if (ptrace(PTRACE_SEIZE, tid, nullptr, PTRACE_O_TRACESYSGOOD) == 0) {
        ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr);
        return Tracee(tid);
    }
    if (has_exited(tid)) return std::nullopt;
    throw base::Error(explain_refusal(tid).cause);
}

Tracee::Tracee(Tracee&& other) noexcept
    : tid_(std::exchange(other.tid_, 0)), signal_(other.signal_), is_fresh_(other.is_fresh_) {}

Tracee::~Tracee() {
    if (tid_ == 0) return;
    if (is_fresh_) wait(time_to_stop / 10);
    ptrace(PTRACE_DETACH, tid_, nullptr, static_cast<long>(signal_));
}

Tracee::Stop Tracee::wait(profile::Time limit) {
    const int64_t start = read_clock(CLOCK_MONOTONIC);
    siginfo_t news{};
    // Without consuming it: an exit status is for the thread's parent.
    const int flags =
        WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD | (limit != 0 ? WNOHANG : 0);
    const bool was_fresh = std::exchange(is_fresh_, false);
    while (waitid(P_PID, tid_, &news, flags) == 0 && news.si_pid == 0) {
        const int64_t waited = read_clock(CLOCK_MONOTONIC) - start;
        // A main thread that has exited is not reported until the others have.
        if (waited > millisecond && has_exited(tid_)) break;
        if (waited > limit) return Stop::timed_out;
        const timespec pause = as_timespec(waited / 4);
        if (waited < 50'000) {
            sched_yield();
        } else {
            nanosleep(&pause, nullptr);
        }
    }
    if (news.si_code != CLD_TRAPPED) return Stop::ended;
    const int number = news.si_status & 0xff;
    if (news.si_status >> 8 == PTRACE_EVENT_STOP && number != SIGTRAP) return Stop::job_control;
    if (number == (SIGTRAP | 0x80)) return Stop::system_call;
    if (was_fresh) undo_interruption(tid_);
    if (news.si_status >> 8 == PTRACE_EVENT_STOP) return Stop::interrupt;
    signal_ = number;
    return Stop::signal;
}

void undo_interruption(pid_t tid) {
    user_regs_struct state{};
    if (ptrace(PTRACE_GETREGS, tid, nullptr, &state) != 0) return;
    const auto call = static_cast<long>(state.orig_rax);
    if (call < 0 || call == SYS_close || static_cast<long>(state.rax) != -EINTR) return;
    state.rax = restart_unless_handled;
    ptrace(PTRACE_SETREGS, tid, nullptr, &state);
}

user_regs_struct Tracee::registers() const {
    user_regs_struct state{};
    ptrace(PTRACE_GETREGS, tid_, nullptr, &state);
    return state;
}

void Tracee::set_registers(const user_regs_struct& registers) const {
    ptrace(PTRACE_SETREGS, tid_, nullptr, &registers);
}

unwind::Registers unwind_registers(const user_regs_struct& r) {
    unwind::Registers registers;
    unsigned number = 0;
    for (const uint64_t value : {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
                                 r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip}) {
        registers.set(number++, value);
    }
    return registers;
}

Refusal explain_refusal(pid_t pid) {
    const std::string status = read_status(pid);
    if (const auto tracer = static_cast<pid_t>(field_number(status, "TracerPid").value_or(0))) {
        const auto stat = read_task_stat(tracer, tracer);
        return {fmt::format("it is already traced by {} (pid {})", stat ? stat->name : "a debugger",
                            tracer),
                "Detach that first."};
    }
    const uint64_t owner = field_number(status, "Uid").value_or(geteuid());
    if (owner != geteuid()) {
        return {fmt::format("it belongs to another user (uid {})", owner),
                geteuid() == 0 ? "Give the container CAP_SYS_PTRACE."
                               : "Run Sonde as that user, or as root."};
    }
    struct stat memory {};
    if (stat(proc_path(pid, "mem").c_str(), &memory) == 0 && memory.st_uid != geteuid()) {
        return {"it has changed its user or forbidden tracing (it is not dumpable)",
                "Run Sonde as root."};
    }
    const std::string scope = base::read_file("/proc/sys/kernel/yama/ptrace_scope").value_or("0");
    if (scope.starts_with('3')) {
        return {"Yama forbids all tracing (kernel.yama.ptrace_scope is 3)",
                "Start the program under Sonde."};
    }
    if (!scope.starts_with('0')) {
        return {fmt::format("Yama restricts tracing (kernel.yama.ptrace_scope is {})",
                            scope.substr(0, 1)),
                "Run Sonde as root, run `sudo sysctl kernel.yama.ptrace_scope=0`, or start the "
                "program under Sonde."};
    }
    return {"ptrace is refused, by a seccomp filter or a security module",
            "In a container, add CAP_SYS_PTRACE. Or start the program under Sonde."};
}

void fail_as_refused(pid_t pid) {
    const Refusal refusal = explain_refusal(pid);
    fail_to_attach(pid, fmt::format("{}. {}", refusal.cause, refusal.remedy));
}

}  // namespace sonde::capture
