#include "capture/agents/crash.h"

#include <fmt/core.h>

#include <csignal>

#include "profile/findings.h"
#include "unwind/frame_row.h"

namespace sonde::capture {
namespace {

std::string_view name_of(int signal) {
    switch (signal) {
        case SIGSEGV:
            return "SIGSEGV";
        case SIGBUS:
            return "SIGBUS";
        case SIGILL:
            return "SIGILL";
        case SIGFPE:
            return "SIGFPE";
        case SIGABRT:
            return "SIGABRT";
        case SIGTRAP:
            return "SIGTRAP";
        case SIGSYS:
            return "SIGSYS";
        default:
            return "a signal";
    }
}

std::string describe_bad_access(const wire::Request& crash) {
    constexpr uint64_t near = 64 << 10;
    const uint64_t address = crash.fault_address;
    if (crash.signal_code == SI_KERNEL)
        return "an address that cannot exist, or a misaligned vector access";
    std::string_view cause =
        crash.signal_code == SEGV_ACCERR ? "is protected against this access" : "is not mapped";
    if (address < near) cause = "is a null pointer, or just past one";
    if (address >= near && address + near - crash.registers[unwind::sp_register] < 2 * near) {
        cause = profile::stack_overflow_words;
    }
    return fmt::format("address {:#x} {}", address, cause);
}

std::string describe_cause(const wire::Request& crash) {
    if (crash.signal_code <= 0)
        return crash.signal == SIGABRT ? "aborted" : "sent by a process, not raised by a fault";
    switch (crash.signal) {
        case SIGSEGV:
            return describe_bad_access(crash);
        case SIGBUS:
            return fmt::format(
                "address {:#x} has no memory behind it, as past the end of a mapped file",
                crash.fault_address);
        case SIGILL:
            return "an illegal instruction, or a trap that the compiler put there";
        case SIGFPE:
            return crash.signal_code == FPE_INTDIV
                       ? "an integer division by zero, or one that overflows"
                       : "an arithmetic fault";
        case SIGSYS:
            return "a system call that its seccomp filter forbids";
        default:
            return "a breakpoint";
    }
}

}  // namespace

profile::Error describe_crash(const wire::Request& crash) {
    return {.kind = "crash",
            .text = fmt::format("{}: {}", name_of(crash.signal), describe_cause(crash)),
            .address = crash.fault_address};
}

profile::Error describe_crash(int signal, int code, uint64_t address, uint64_t stack_pointer) {
    wire::Request crash{};
    crash.signal = signal;
    crash.signal_code = code;
    crash.fault_address = address;
    crash.registers[unwind::sp_register] = stack_pointer;
    return describe_crash(crash);
}

bool is_fault(int signal) { return name_of(signal).starts_with("SIG"); }

}  // namespace sonde::capture
