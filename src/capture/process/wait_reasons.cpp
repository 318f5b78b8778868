#include "capture/process/wait_reasons.h"

#include <absl/container/flat_hash_map.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "base/descriptor.h"
#include "capture/process/proc.h"

namespace sonde::capture {
namespace {

// Mutexes wait while their word is 2, in glibc and in Rust, or through the kernel's own locks.
bool is_lock(const Wait& wait) {
    const auto operation = static_cast<int>(wait.arguments[1]) & FUTEX_CMD_MASK;
    const auto expected = static_cast<uint32_t>(wait.arguments[2]);
    return operation == FUTEX_LOCK_PI || operation == futex_lock_pi_2 || expected == 2 ||
           expected == 3 || (expected & FUTEX_WAITERS) != 0;
}

}  // namespace

unwind::Registers Wait::registers() const {
    unwind::Registers known;
    known.set(unwind::sp_register, sp);
    known.set(unwind::pc_register, pc);
    return known;
}

std::optional<Wait> parse_wait(const char* line) {
    char* rest = nullptr;
    Wait wait{.call = std::strtol(line, &rest, 10)};
    if (rest == line) return std::nullopt;
    for (uint64_t& argument : wait.arguments) {
        if (wait.call >= 0) argument = std::strtoull(rest, &rest, 16);
    }
    wait.sp = std::strtoull(rest, &rest, 16);
    wait.pc = std::strtoull(rest, &rest, 16);
    return wait.sp != 0 ? std::optional(wait) : std::nullopt;
}

std::optional<Wait> read_wait(pid_t tid) {
    static std::mutex mutex;
    static absl::flat_hash_map<std::pair<uint64_t, uint64_t>, long> calls;  // By pc and sp.
    std::optional<Wait> wait =
        parse_wait(base::read_file(task_path(tid, tid, "syscall")).value_or("").c_str());
    if (!wait) return wait;
    const std::lock_guard lock(mutex);
    long& call = calls.try_emplace({wait->pc, wait->sp}, wait->call).first->second;
    if (wait->call != SYS_restart_syscall) call = wait->call;
    wait->call = call;
    return wait;
}

std::string_view reason_for(const Wait& wait) {
    const long call = wait.call;
    if (call < 0) return "[page fault]";
    if (call == SYS_futex) return is_lock(wait) ? "[lock]" : "[another thread]";
    if (wait.is_among({SYS_flock, SYS_fcntl, SYS_semop, SYS_semtimedop})) return "[lock]";
    const bool polls_nothing =
        (wait.is_among({SYS_select, SYS_pselect6}) && wait.arguments[0] == 0) ||
        (wait.is_among({SYS_poll, SYS_ppoll}) && wait.arguments[1] == 0);
    if (polls_nothing || wait.is_among({SYS_nanosleep, SYS_clock_nanosleep})) return "[sleep]";
    if (wait.is_among({SYS_pause, SYS_rt_sigsuspend, SYS_rt_sigtimedwait})) return "[signal]";
    if (wait.is_among({SYS_wait4, SYS_waitid, SYS_vfork, SYS_clone, SYS_clone3}))
        return "[child process]";
    if (wait.is_among({SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_brk}))
        return "[memory]";
    if (call == SYS_restart_syscall) return "[timed wait]";  // The kernel no longer says which.
    return "[I/O]";
}

}  // namespace sonde::capture
