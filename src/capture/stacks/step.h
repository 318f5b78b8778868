// Takes a stopped thread past a breakpoint, while the other threads run on.
#pragma once

#include <sys/user.h>

#include "capture/stacks/breakpoints.h"
#include "capture/stacks/reports.h"

namespace sonde::capture::stacks {

struct StepResult {
    enum Outcome : uint8_t {
        ran,        // Or faulted, as it would have in its own place.
        postponed,  // A signal came first. The thread is back at the breakpoint.
        lost,       // The thread was killed. Its report has been put back.
    };
    Outcome outcome = ran;
    int signal = 0;  // The program's own, to be delivered.
};

// The thread is stopped, and `registers` are its own, with rip at the breakpoint.
StepResult step_over(pid_t tid, user_regs_struct& registers, const Breakpoints& breakpoints,
                     Reports& reports);

// Has a stopped thread make a call that does not block, and leaves it as it was. False if it was
// killed, and its report has been put back.
bool make_system_call(pid_t tid, const SystemCall& call, const Breakpoints& breakpoints,
                      Reports& reports);

}  // namespace sonde::capture::stacks
