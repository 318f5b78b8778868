// The kernel sends every signal that the program handles to the translator's handler, on the
// translator's stack. The program's own actions and alternate stack are kept here.
#pragma once

#include "translator/kernel/system_calls.h"

namespace sonde::translator {

inline constexpr uint64_t default_action = 0;
inline constexpr uint64_t ignoring_action = 1;
inline constexpr int stack_disarms_itself = static_cast<int>(1U << 31);  // SS_AUTODISARM

// Instructions raise these, so the translator handles them whatever the program's action is.
inline constexpr SignalSet fault_signals = signal_bit(SIGSEGV) | signal_bit(SIGBUS) |
                                           signal_bit(SIGILL) | signal_bit(SIGFPE) |
                                           signal_bit(SIGTRAP);
// It also handles these where they would kill, to report the crash.
inline constexpr SignalSet crash_signals = fault_signals | signal_bit(SIGABRT) | signal_bit(SIGSYS);
// For a tool that guards the program, it handles more of those that kill.
SignalSet fatal_signals();

// For the first thread: takes over the actions that the process has inherited.
void start_signals(Thread& thread);
void use_signal_stack(Thread& thread);

void install_standing_handlers(Thread& thread);
// So that exec passes them on.
void show_ignored_signals(Thread& thread);
// As exec does, but only in the table.
void forget_handlers(Thread& thread);

// The caller holds the translator's lock.
long set_signal_action(Thread& thread, int number, const SignalAction& action);
long change_signal_action(Thread& thread, const SystemCall& call);

bool is_on_alternate_stack(const Thread& thread, uint64_t stack_pointer);
long set_alternate_stack(Thread& thread, stack_t stack, uint64_t stack_pointer);
long change_alternate_stack(Thread& thread, const SystemCall& call);

}  // namespace sonde::translator
