// The program's system calls. Most go to the kernel as they are. The rest would show or harm the
// translator, or tell it something that it must know.
#pragma once

#include "translator/core/thread.h"

namespace sonde::translator {

struct SystemCall {
    long number;
    std::array<uint64_t, 6> arguments;
};

inline constexpr uint8_t system_call_bytes = 2;

// A result that makes the program run the instruction again, after a signal's handler.
inline constexpr long restart_call = -513;
// The result of a call that has set all registers.
inline constexpr long keep_registers = -514;

// Thread::pc is after the instruction.
void perform_system_call(Thread& thread);

// Gives `restart_call` if a signal is held before the call starts, or the kernel would restart it.
long pass_to_kernel(Thread& thread, const SystemCall& call);

// Where the signal handler sends a thread at `pc`, or 0 if it is not about to make such a call.
uint64_t restart_from(uint64_t pc);

}  // namespace sonde::translator
