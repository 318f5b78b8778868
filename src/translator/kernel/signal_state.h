// A thread's signals, as the program believes them to be.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>

namespace sonde::translator {

using SignalSet = uint64_t;

constexpr SignalSet signal_bit(int number) { return SignalSet{1} << (number - 1); }

// The kernel's struct sigaction.
struct SignalAction {
    uint64_t handler;
    uint64_t flags;
    uint64_t restorer;
    SignalSet mask;
};

using SignalActions = std::array<SignalAction, 65>;

// What the kernel writes into the unused end of an FXSAVE area.
struct VectorExtent {
    uint32_t magic;
    uint32_t bytes_with_trailer;
    uint64_t features;
    uint32_t bytes;
    std::array<uint32_t, 7> padding;
};

// One that has arrived, and waits for the program's state to be whole.
struct HeldSignal {
    siginfo_t info;
    bool is_fault;
    SignalSet mask;  // The program's. The real one blocks nearly all.
    uint64_t context_flags;
    uint64_t segments;
    uint64_t error;
    uint64_t trap;
    uint64_t fault_address;
    VectorExtent vectors;
};

struct SignalState {
    HeldSignal held;
    siginfo_t postponed;  // Of a signal that cannot be blocked while another is held.
    volatile bool is_provoking_fault;
    // Of a system call that has replaced the mask while it waits.
    bool has_waiting_mask;
    SignalSet waiting_mask;
    // Blocked as far as the program knows, but not in the kernel, since a tool's code may fault.
    SignalSet hidden_mask;
    siginfo_t hidden_pending;  // One of those that was sent meanwhile.
    SignalSet first_mask;      // Of a new thread.
    stack_t alternate_stack;
    SignalActions* actions;
    SignalActions own_actions;  // Where it shares its memory but not its handlers.
};

}  // namespace sonde::translator
