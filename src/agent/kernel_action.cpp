#include "agent/kernel_action.h"

#include <cerrno>

#include "agent/dynamic_symbols.h"
#include "wire/system_call.h"

namespace sonde::agent {
namespace {

constexpr uint64_t has_restorer = 0x04000000;  // SA_RESTORER

struct KernelAction {
    void (*handler)(int, siginfo_t*, void*);
    uint64_t flags;
    void (*restorer)();
    uint64_t mask;
};

long exchange_action(int number, const KernelAction* action, KernelAction* old) {
    return wire::system_call(SYS_rt_sigaction, number, action, old, sizeof old->mask);
}

// A handler must return into glibc's trampoline, which every unwinder knows. It has no symbol, but
// glibc gives it to the kernel with each action. So one that x86-64 never raises is set to itself.
auto find_restorer() {
    decltype(::sigaction)* set_action = nullptr;
    bind(set_action, find_in_glibc("sigaction"));
    KernelAction original{};
    KernelAction with_restorer{};
    struct sigaction same {};
    if (exchange_action(SIGSTKFLT, nullptr, &original) == 0 &&
        set_action(SIGSTKFLT, nullptr, &same) == 0 && set_action(SIGSTKFLT, &same, nullptr) == 0) {
        exchange_action(SIGSTKFLT, &original, &with_restorer);
    }
    return with_restorer.restorer;
}

}  // namespace

int set_kernel_action(int number, const struct sigaction* action, struct sigaction* old) {
    static void (*restorer)() = nullptr;
    if (restorer == nullptr) restorer = find_restorer();
    if (restorer == nullptr) return -ENOSYS;
    KernelAction wanted{};
    KernelAction found{};
    if (action != nullptr) {
        wanted = {action->sa_sigaction, static_cast<uint32_t>(action->sa_flags) | has_restorer,
                  restorer, action->sa_mask.__val[0]};
    }
    const long result = exchange_action(number, action != nullptr ? &wanted : nullptr, &found);
    if (result == 0 && old != nullptr) {
        old->sa_sigaction = found.handler;
        old->sa_flags = static_cast<int>(found.flags);
        old->sa_mask.__val[0] = found.mask;
    }
    return static_cast<int>(result);
}

}  // namespace sonde::agent
