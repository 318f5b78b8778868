#include "capture/stacks/step.h"

#include <sys/ptrace.h>

#include <csignal>
#include <tuple>

#include "base/error.h"

namespace sonde::capture::stacks {
namespace {

constexpr CodeBytes syscall_instruction = {0x0f, 0x05};
constexpr int system_call_stop = SIGTRAP | 0x80;

// If one of these were blocked when an instruction raised it, the kernel would drop its handler.
constexpr uint64_t faults = signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGFPE) |
                            signal_bit(SIGILL) | signal_bit(SIGTRAP);

// Keeps other signals pending, so that no handler sees the thread outside its code, and so that a
// fast timer cannot keep it from ever taking the step.
class HeldSignals {
public:
    HeldSignals(pid_t tid, uint64_t spared) : tid_(tid) {
        ptrace(PTRACE_GETSIGMASK, tid, sizeof mask_, &mask_);
        const uint64_t held = mask_ | ~spared;
        ptrace(PTRACE_SETSIGMASK, tid, sizeof held, &held);
    }
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;
    ~HeldSignals() {
        if (tid_ != 0) ptrace(PTRACE_SETSIGMASK, tid_, sizeof mask_, &mask_);
    }

    void abandon() { tid_ = 0; }

private:
    pid_t tid_;
    uint64_t mask_ = 0;
};

auto& register_numbered(user_regs_struct& registers, uint8_t number) {
    const std::array low = {&registers.rbp, &registers.rsi, &registers.rdi};
    const std::array high = {&registers.r13, &registers.r14, &registers.r15};
    return *(number < 8 ? low : high).at(number % 8 - 5);
}

// Job control may stop the process meanwhile. The thread then joins in after its step.
Report run(__ptrace_request how, pid_t tid, Reports& reports) {
    for (bool must_stop = false;; must_stop = true) {
        ptrace(how, tid, nullptr, nullptr);
        const Report report = reports.await(tid);
        if (!report.has_left() && report.event() == PTRACE_EVENT_STOP) continue;
        if (must_stop) ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr);
        return report;
    }
}

// Where the original would have gone, given where the copy went.
uint64_t destination(const MovedInstruction& moved, uint64_t address, uint64_t scratch,
                     uint64_t rip) {
    if (rip == scratch) return address;
    if (moved.is_absolute) return rip;
    if (moved.ends_in_trap) return address + moved.length;
    const bool has_branched = moved.branch && rip != scratch + moved.length;
    return has_branched ? address + moved.length + *moved.branch : rip - scratch + address;
}

void mend_return_address(const Breakpoints& breakpoints, uint64_t slot, uint64_t shift) {
    uint64_t word = 0;
    if (!breakpoints.read(slot, bytes_of(word))) return;
    word += shift;
    breakpoints.write(slot, bytes_of(word));
}

}  // namespace

StepResult step_over(pid_t tid, user_regs_struct& registers, const Breakpoints& breakpoints,
                     Reports& reports) {
    const uint64_t address = registers.rip;
    const uint64_t scratch = breakpoints.scratch();
    const auto moved = move_instruction(breakpoints.original_at(address));
    if (!moved || !breakpoints.write_scratch(moved->bytes)) {
        // It is at the breakpoint, and would run into it again and again.
        if (ptrace(PTRACE_SETREGS, tid, nullptr, &registers) != 0) return {StepResult::lost};
        base::fail("cannot take thread {} past the breakpoint at {:#x}", tid, address);
    }
    HeldSignals held(tid, faults);
    user_regs_struct before = registers;
    registers.rip = scratch;
    if (moved->base_register) {
        register_numbered(registers, *moved->base_register) = address + moved->length;
    }
    ptrace(PTRACE_SETREGS, tid, nullptr, &registers);

    const Report report = run(moved->ends_in_trap ? PTRACE_CONT : PTRACE_SINGLESTEP, tid, reports);
    breakpoints.restore_scratch();
    if (report.has_left() || report.event() != 0) {
        held.abandon();
        reports.put_back(report);
        return {StepResult::lost};
    }
    siginfo_t info{};
    ptrace(PTRACE_GETSIGINFO, tid, nullptr, &info);
    ptrace(PTRACE_GETREGS, tid, nullptr, &registers);
    const bool has_run = registers.rip != scratch;
    if (const auto number = moved->base_register) {
        register_numbered(registers, *number) = register_numbered(before, *number);
    }
    if (has_run && moved->is_call)
        mend_return_address(breakpoints, registers.rsp, address - scratch);
    registers.rip = destination(*moved, address, scratch, registers.rip);
    ptrace(PTRACE_SETREGS, tid, nullptr, &registers);

    const int expected_code = moved->ends_in_trap ? int{SI_KERNEL} : int{TRAP_TRACE};
    if (info.si_signo == SIGTRAP && info.si_code == expected_code) return {StepResult::ran};
    const bool is_fault = info.si_code > 0 && (signal_bit(report.signal()) & faults) != 0;
    if (is_fault && reinterpret_cast<uint64_t>(info.si_addr) == scratch) {
        info.si_addr = reinterpret_cast<void*>(address);
        ptrace(PTRACE_SETSIGINFO, tid, nullptr, &info);
    }
    return {has_run || is_fault ? StepResult::ran : StepResult::postponed, report.signal()};
}

// The thread stops on entering the kernel and on leaving it. Unlike a step, that raises no signal.
bool make_system_call(pid_t tid, const SystemCall& call, const Breakpoints& breakpoints,
                      Reports& reports) {
    user_regs_struct before{};
    ptrace(PTRACE_GETREGS, tid, nullptr, &before);
    if (!breakpoints.write_scratch(syscall_instruction)) return true;
    HeldSignals held(tid, 0);
    user_regs_struct registers = before;
    registers.rip = breakpoints.scratch();
    registers.rax = call.number;
    std::tie(registers.rdi, registers.rsi, registers.rdx, registers.r10) =
        std::tuple_cat(call.arguments);
    ptrace(PTRACE_SETREGS, tid, nullptr, &registers);
    int other_signal = 0;  // SIGSTOP cannot be held.
    for (int stops = 0; stops < 2;) {
        const Report report = run(PTRACE_SYSCALL, tid, reports);
        if (report.has_left() || report.event() != 0) {
            held.abandon();
            reports.put_back(report);
            return false;
        }
        if (report.signal() == system_call_stop) {
            ++stops;
        } else if (std::exchange(other_signal, report.signal()) != 0) {
            break;
        }
    }
    breakpoints.restore_scratch();
    ptrace(PTRACE_SETREGS, tid, nullptr, &before);
    if (other_signal == SIGSTOP) kill(tid, SIGSTOP);
    return true;
}

}  // namespace sonde::capture::stacks
