// Stops threads of another process with ptrace, and lets them go as they were.
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profile/ids.h"
#include "unwind/machine.h"

namespace sonde::capture {

// The bytes below the stack pointer that a function may use.
inline constexpr uint64_t red_zone = 128;

// Runs `work` on a thread of its own, and rethrows what it throws. All tracing is done in here: a
// thread that will not stop cannot be detached, but the kernel releases it when its tracer exits.
void as_tracer(const std::function<void()>& work);

class Tracee {
public:
    // Asks a thread to stop. Empty if it has ended. Throws base::Error, with a clause that names
    // the cause, if tracing is refused.
    static std::optional<Tracee> seize(pid_t tid);

    Tracee(Tracee&& other) noexcept;
    Tracee& operator=(Tracee&&) = delete;
    ~Tracee();

    enum class Stop : uint8_t { interrupt, job_control, signal, system_call, ended, timed_out };

    // Waits for its next stop, with no limit if that is 0.
    Stop wait(profile::Time limit);

    pid_t tid() const { return tid_; }
    int signal() const { return signal_; }  // After `Stop::signal`. It is delivered on release.
    void drop_signal() { signal_ = 0; }

    user_regs_struct registers() const;
    void set_registers(const user_regs_struct& registers) const;

private:
    explicit Tracee(pid_t tid) : tid_(tid) {}

    pid_t tid_;
    int signal_ = 0;
    bool is_fresh_ = true;
};

// Whether a stopped thread's call will start again: ERESTART_RESTARTBLOCK to ERESTARTSYS.
constexpr bool is_restart_code(long result) { return result >= -516 && result <= -512; }

// Most system calls restart by themselves after a stop, but epoll_wait, sigtimedwait, semop and
// sockets with a timeout fail. This restarts them too, unless a handler is about to run.
void undo_interruption(pid_t tid);

unwind::Registers unwind_registers(const user_regs_struct& registers);

// A thread that is not running.
struct ThreadState {
    pid_t tid = 0;
    unwind::Registers registers;
    uint64_t lowest_live = 0;  // Of its stack.
    uint64_t thread_pointer = 0;
    std::vector<uint64_t> words;  // All that its registers hold.
};

// Why Sonde may not trace a process, as a clause, and what to do about it.
struct Refusal {
    std::string cause;
    std::string remedy;
};
Refusal explain_refusal(pid_t pid);
[[noreturn]] void fail_as_refused(pid_t pid);

}  // namespace sonde::capture
