// When a thread traps while SIGTRAP is blocked or ignored, the kernel unblocks the signal and
// resets its action before the tracer hears of it. The program's next SIGTRAP of its own would kill
// it. So the tracer keeps track of the action, through a breakpoint in `sigaction`, and puts it
// back.
#pragma once

#include "capture/stacks/step.h"

namespace sonde::capture::stacks {

class TrapAction {
public:
    // As the process has it now.
    explicit TrapAction(pid_t pid);

    // The thread is at the start of `sigaction`.
    void note_call(const user_regs_struct& registers, const Breakpoints& breakpoints);

    // The thread has stopped at a trap of Sonde's. False if it has been killed meanwhile.
    bool restore(pid_t tid, const Breakpoints& breakpoints, Reports& reports);

private:
    // SIG_DFL, SIG_IGN or a function. Empty for a function that was installed before the attach.
    std::optional<uint64_t> handler_;
};

}  // namespace sonde::capture::stacks
