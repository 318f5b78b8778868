// Lends a signal stack to each thread that has none, so that a stack overflow can be reported. The
// wrapper of sigaltstack hides it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sonde::agent {

inline constexpr size_t signal_stack_bytes = 256 << 10;

void find_signal_stack_function();

// From now on, and first to the calling thread.
void lend_signal_stacks();
// A handler of the program's that asks for a signal stack must not get Sonde's, which is smaller
// than the thread's own.
void stop_lending_stacks();

// For the calling thread.
void give_signal_stack();
void take_back_signal_stack();
uint64_t own_signal_stack();  // Its lowest address, or 0.
bool is_on_programs_signal_stack();

// As `unlock_own`.
void unlock_signal_stacks();

// Runs `work` on Sonde's stack if the thread has one, since the program's signal stack may be tiny.
// No signal may arrive meanwhile.
template <class Work>
void on_own_stack(Work work) {
    const auto here = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
    const uint64_t bottom = own_signal_stack();
    if (bottom == 0 || here - bottom < signal_stack_bytes) return work();
    void (*call)(Work*) = [](Work* each) { (*each)(); };
    Work* argument = &work;
    asm volatile("mov %%rsp, %%rbx; mov %2, %%rsp; call *%1; mov %%rbx, %%rsp"
                 : "+D"(argument), "+a"(call)
                 : "r"(bottom + signal_stack_bytes)
                 : "rbx", "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2",
                   "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
                   "xmm12", "xmm13", "xmm14", "xmm15", "memory", "cc");
}

}  // namespace sonde::agent
