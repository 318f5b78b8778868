// The one real signal handler. It holds the signal, and steers the thread to the dispatcher at a
// point where the program's state is whole:
//
// - A fault in a block is mapped back to its instruction at once.
// - Any other signal in the cache makes the thread take single steps to the next instruction.
// - In the translator's own code it only cancels a system call that has not started. Every way
//   back to the cache then looks for a held signal.
#pragma once

#include <sys/ucontext.h>

#include "translator/kernel/signal_actions.h"

namespace sonde::translator {

// The kernel's ucontext, which is the start of glibc's.
struct SignalContext {
    uint64_t flags;
    uint64_t link;
    stack_t stack;
    mcontext_t machine;
    SignalSet mask;
};

// By the register's number.
inline constexpr std::array<uint8_t, 16> place_in_context = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};

inline constexpr uint64_t vector_extent_offset = 464;

// All that the translator can block without being killed by its own guarded faults and steps.
inline constexpr SignalSet blockable_signals = ~fault_signals;

void on_signal(int number, siginfo_t* info, SignalContext* context);

}  // namespace sonde::translator
