// Reports the stack of a fatal signal. The agent has a handler wherever the program has the default
// action, and a signal stack wherever it has none, and wrappers hide both.
#pragma once

namespace sonde::agent {

void find_signal_functions();
void watch_for_crashes();

// For the calling thread, so that a stack overflow can be reported.
void give_signal_stack();
void take_back_signal_stack();

// As `unlock_own`.
void unlock_signal_stacks();

}  // namespace sonde::agent
