#include "agent/signal_stacks.h"

#include <array>
#include <atomic>
#include <csignal>

#include "agent/dynamic_symbols.h"
#include "agent/memory.h"
#include "agent/start.h"
#include "agent/timer.h"

namespace sonde::agent {
namespace {

// Below this, a signal stack of the program's may have no room for a sample.
constexpr size_t small_stack_bytes = 32 << 10;

struct SignalStack {
    std::atomic<bool> is_taken;
    void* memory;
};

decltype(::sigaltstack)* next_sigaltstack = nullptr;

bool has_stacks = false;
constinit std::atomic<bool> lends_stacks = true;
// Few enough not to matter against the limit on a process's mappings.
constinit std::array<SignalStack, 1024> signal_stacks{};
constinit thread_local SignalStack* own_stack = nullptr;

void use_own_stack() {
    if (!lends_stacks) return;
    const stack_t stack{.ss_sp = own_stack->memory, .ss_size = signal_stack_bytes};
    wire::system_call(SYS_sigaltstack, &stack, nullptr);
}

}  // namespace

void find_signal_stack_function() { bind(next_sigaltstack, find_next("sigaltstack")); }

void lend_signal_stacks() {
    has_stacks = true;
    give_signal_stack();
}

void stop_lending_stacks() {
    lends_stacks = false;
    stack_t current{};
    const stack_t none{.ss_flags = SS_DISABLE};
    wire::system_call(SYS_sigaltstack, nullptr, &current);
    if (own_stack != nullptr && current.ss_sp == own_stack->memory)
        wire::system_call(SYS_sigaltstack, &none, nullptr);
}

void give_signal_stack() {
    if (!has_stacks) return;
    for (SignalStack& stack : signal_stacks) {
        if (stack.is_taken.load() || stack.is_taken.exchange(true)) continue;
        if (stack.memory == nullptr) stack.memory = allocate_own(signal_stack_bytes, Guard::below);
        if (stack.memory == nullptr) return stack.is_taken.store(false);
        own_stack = &stack;
        return use_own_stack();
    }
}

void take_back_signal_stack() {
    stack_t current{};
    if (own_stack == nullptr || wire::system_call(SYS_sigaltstack, nullptr, &current) != 0) return;
    const stack_t none{.ss_flags = SS_DISABLE};
    if (current.ss_sp == own_stack->memory &&
        wire::system_call(SYS_sigaltstack, &none, nullptr) != 0)
        return;
    own_stack->is_taken = false;
    own_stack = nullptr;
}

void unlock_signal_stacks() {
    for (const SignalStack& stack : signal_stacks) {
        if (stack.memory != nullptr) unlock_own(stack.memory);
    }
}

uint64_t own_signal_stack() {
    return reinterpret_cast<uint64_t>(own_stack != nullptr ? own_stack->memory : nullptr);
}

bool is_on_programs_signal_stack() {
    stack_t current{};
    return wire::system_call(SYS_sigaltstack, nullptr, &current) == 0 &&
           (current.ss_flags & SS_ONSTACK) != 0 &&
           reinterpret_cast<uint64_t>(current.ss_sp) != own_signal_stack();
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int sigaltstack(const stack_t* stack,
                                                          stack_t* old) noexcept {
    ensure_started();
    // First, since a sample can come as the call returns.
    if (stack != nullptr && (stack->ss_flags & SS_DISABLE) == 0 &&
        stack->ss_size < small_stack_bytes) {
        keep_samples_off_signal_stacks();
    }
    const int result = next_sigaltstack(stack, old);
    if (result != 0 || own_stack == nullptr) return result;
    if (old != nullptr && old->ss_sp == own_stack->memory) *old = {.ss_flags = SS_DISABLE};
    if (stack != nullptr && (stack->ss_flags & SS_DISABLE) != 0) use_own_stack();
    return 0;
}

}  // namespace sonde::agent
