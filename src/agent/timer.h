// CPU samples that a signal handler takes, walking the stack where it is. They come from a CPU
// timer for each thread where perf events are refused, and otherwise only for stacks too deep for
// the kernel's copy. The kernel raises such a signal on the way back to user code, so no system
// call is interrupted.
#pragma once

#include <sys/types.h>
#include <ucontext.h>

#include "unwind/machine.h"

namespace sonde::agent {

// Also after glibc may have put its own handler in place, as it does for the first new thread.
void install_sample_handler();

// The program has a signal stack that is too small to be trusted with one.
void keep_samples_off_signal_stacks();

// For the calling thread. They do nothing unless the recorder wants timers.
void start_own_timer();
void stop_own_timer();

// A program that blocks signals by a direct system call would pass them on through `exec`.
void discard_pending_samples();

// For another thread, which was running before the agent came.
void start_timer_of(pid_t tid);

unwind::Registers registers_of(const ucontext_t& context);

}  // namespace sonde::agent
