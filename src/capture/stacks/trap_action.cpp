#include "capture/stacks/trap_action.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <csignal>

#include "capture/process/tracing.h"

namespace sonde::capture::stacks {
namespace {

constexpr uint64_t by_default = 0;
constexpr uint64_t ignored = 1;

// As rt_sigaction takes it.
struct KernelAction {
    uint64_t handler = 0;
    uint64_t flags = 0;
    uint64_t restorer = 0;
    uint64_t mask = 0;
};

bool catches_trap(std::string_view status) { return lists_signal(status, "SigCgt", SIGTRAP); }
bool ignores_trap(std::string_view status) { return lists_signal(status, "SigIgn", SIGTRAP); }

}  // namespace

TrapAction::TrapAction(pid_t pid) {
    const std::string status = read_status(pid);
    if (!catches_trap(status)) handler_ = ignores_trap(status) ? ignored : by_default;
}

void TrapAction::note_call(const user_regs_struct& registers, const Breakpoints& breakpoints) {
    uint64_t handler = 0;
    const bool is_for_trap = static_cast<int>(registers.rdi) == SIGTRAP;
    if (is_for_trap && breakpoints.read(registers.rsi, bytes_of(handler))) handler_ = handler;
}

bool TrapAction::restore(pid_t tid, const Breakpoints& breakpoints, Reports& reports) {
    // A thread that blocks the other faults has blocked everything.
    constexpr uint64_t telltales = signal_bit(SIGILL) | signal_bit(SIGABRT) | signal_bit(SIGFPE);
    uint64_t mask = 0;
    ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask);
    bool was_blocked = (mask & telltales) == telltales;

    const std::string status = handler_ != by_default ? read_status(tid) : "";
    const bool is_default = !catches_trap(status) && !ignores_trap(status);
    if (!status.empty() && is_default == handler_.has_value()) {
        user_regs_struct registers{};
        ptrace(PTRACE_GETREGS, tid, nullptr, &registers);
        KernelAction action;
        const uint64_t buffer = (registers.rsp - red_zone - sizeof action) / 16 * 16;
        const auto call = [&](uint64_t to_set, uint64_t to_get) {
            return make_system_call(tid, {SYS_rt_sigaction, {SIGTRAP, to_set, to_get, sizeof mask}},
                                    breakpoints, reports);
        };
        if (!call(0, buffer)) return false;
        if (!breakpoints.read(buffer, bytes_of(action))) return true;
        // The kernel resets the handler alone. Without a restorer, none has been installed yet.
        const bool was_installed = handler_ == ignored || action.restorer != 0;
        if (!handler_) {
            handler_ = action.handler;
        } else if (was_installed && (action.flags & SA_RESETHAND) == 0) {
            action.handler = *handler_;
            if (breakpoints.write(buffer, bytes_of(action)) && !call(buffer, 0)) return false;
            // With several threads, another's trap may have been the cause.
            was_blocked |= handler_ != ignored && field_number(status, "Threads") == 1U;
        }
    }
    mask |= signal_bit(SIGTRAP);
    if (was_blocked) ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
    return true;
}

}  // namespace sonde::capture::stacks
