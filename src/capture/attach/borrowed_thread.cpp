#include "capture/attach/borrowed_thread.h"

#include <cpuid.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstring>

#include "base/error.h"
#include "capture/clock.h"
#include "capture/process/proc.h"
#include "capture/process/wait_reasons.h"

namespace sonde::capture {
namespace {

constexpr uint64_t no_system_call = UINT64_MAX;
constexpr profile::Time longest_call = 10 * second;

template <class Value>
std::string_view bytes_of(const Value& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

// The kernel's XSAVE area as a signal frame has it: cut to the parts in use, and with two marks.
std::string as_signal_state(std::string state) {
    constexpr size_t software_offset = 464;
    constexpr size_t header_offset = 512;
    _fpx_sw_bytes software{.magic1 = FP_XSTATE_MAGIC1, .xstate_size = header_offset + 64};
    std::memcpy(&software.xstate_bv, &state[header_offset], sizeof software.xstate_bv);
    for (unsigned part = 2; part < 64; ++part) {
        std::array<unsigned, 4> answer{};  // Its size, then its offset.
        if ((software.xstate_bv >> part & 1) == 0) continue;
        __cpuid_count(0xd, part, answer[0], answer[1], answer[2], answer[3]);
        software.xstate_size = std::max(software.xstate_size, answer[0] + answer[1]);
    }
    software.xstate_bv |= 3;
    software.extended_size = software.xstate_size + FP_XSTATE_MAGIC2_SIZE;
    state.resize(software.xstate_size);
    state.replace(software_offset, sizeof software, bytes_of(software));
    return state.append(bytes_of(uint32_t{FP_XSTATE_MAGIC2}));
}

// A wait that has been stopped before goes on as restart_syscall, which a signal return makes fail.
// glibc sets the real call's number just before making it: mov $NUMBER, %eax; syscall.
uint64_t original_call(pid_t tid, const user_regs_struct& r) {
    if (r.orig_rax != SYS_restart_syscall) return r.orig_rax;
    const uint64_t code = read_value<uint64_t>(tid, r.rip - 7).value_or(0);
    if ((code & 0xff) == 0xb8) return static_cast<uint32_t>(code >> 8);
    return read_wait(tid).value_or(Wait{SYS_restart_syscall}).call;
}

mcontext_t as_signal_registers(pid_t tid, user_regs_struct r) {
    // The kernel would restart an interrupted system call, but not after a signal return.
    if (r.orig_rax != no_system_call && is_restart_code(static_cast<long>(r.rax))) {
        r.rax = original_call(tid, r);
        r.rip -= 2;
    }
    mcontext_t context{};
    size_t index = 0;
    for (const uint64_t value :
         {r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rdi, r.rsi, r.rbp, r.rbx, r.rdx,
          r.rax, r.rcx, r.rsp, r.rip, r.eflags, r.cs | r.ss << 48}) {
        context.gregs[index++] = static_cast<greg_t>(value);
    }
    return context;
}

}  // namespace

BorrowedThread::BorrowedThread(Tracee thread, const LibcPlaces& libc)
    : thread_(std::move(thread)),
      libc_(libc),
      registers_(thread_.registers()),
      extended_state_(16 << 10, '\0') {
    iovec area{extended_state_.data(), extended_state_.size()};
    if (ptrace(PTRACE_GETREGSET, tid(), NT_X86_XSTATE, &area) != 0 ||
        ptrace(PTRACE_GETSIGMASK, tid(), sizeof signal_mask_, &signal_mask_) != 0) {
        base::fail("its registers cannot be read: {}", base::describe_errno(errno));
    }
    extended_state_.resize(area.iov_len);
    errno_ = read_value<int>(tid(), registers_.fs_base + libc.errno_offset);
    text_ = registers_.rsp - red_zone - PATH_MAX;
    write_signal_frame(text_);
}

void BorrowedThread::write_signal_frame(uint64_t top) {
    const std::string state = as_signal_state(extended_state_);
    const uint64_t state_address = (top - state.size()) & ~uint64_t{63};
    struct Frame {
        uint64_t return_address;
        ucontext_t context;
    } frame{libc_.signal_return};
    frame.context.uc_flags = 1;  // The state is an XSAVE area.
    // Invalid, which leaves the thread's alternate signal stack as it is.
    frame.context.uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE;
    frame.context.uc_mcontext = as_signal_registers(tid(), registers_);
    frame.context.uc_mcontext.fpregs = reinterpret_cast<fpregset_t>(state_address);
    std::memcpy(&frame.context.uc_sigmask, &signal_mask_, sizeof signal_mask_);
    frame_ = ((state_address - sizeof frame) & ~uint64_t{15}) - 8;
    write(state_address, state);
    write(frame_, bytes_of(frame));
}

// In an order that leaves the thread able to return by itself at every step.
BorrowedThread::~BorrowedThread() {
    if (is_lost_) return;
    if (errno_) {
        const iovec local{&*errno_, sizeof(int)};
        const iovec remote{reinterpret_cast<void*>(registers_.fs_base + libc_.errno_offset),
                           sizeof(int)};
        process_vm_writev(tid(), &local, 1, &remote, 1, 0);
    }
    iovec area{extended_state_.data(), extended_state_.size()};
    ptrace(PTRACE_SETREGSET, tid(), NT_X86_XSTATE, &area);
    ptrace(PTRACE_SETSIGMASK, tid(), sizeof signal_mask_, &signal_mask_);
    thread_.set_registers(registers_);
    if (was_told_to_stop_) kill(tid(), SIGSTOP);
}

void BorrowedThread::write(uint64_t address, std::string_view bytes) const {
    const iovec local{const_cast<char*>(bytes.data()), bytes.size()};
    const iovec remote{reinterpret_cast<void*>(address), bytes.size()};
    if (process_vm_writev(tid(), &local, 1, &remote, 1, 0) != std::ssize(bytes)) {
        base::fail("its stack cannot be written: {}", base::describe_errno(errno));
    }
}

uint64_t BorrowedThread::place_text(const std::string& text) {
    if (text.size() >= PATH_MAX) base::fail("the path of Sonde's library is too long");
    write(text_, {text.c_str(), text.size() + 1});
    return text_;
}

void BorrowedThread::call(uint64_t function, std::initializer_list<uint64_t> arguments) {
    constexpr uint64_t direction_flag = 1 << 10;
    user_regs_struct state = registers_;
    std::array<uint64_t, 3> values{};
    std::ranges::copy(arguments, values.begin());
    state.rdi = values[0];
    state.rsi = values[1];
    state.rdx = values[2];
    state.rip = function;
    state.rsp = frame_;
    state.rax = 0;
    state.orig_rax = no_system_call;
    state.eflags &= ~direction_flag;
    thread_.set_registers(state);
    // A handler of the program's must not run within the call. Faults stay as they are.
    uint64_t mask = UINT64_MAX;
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS})
        mask &= ~signal_bit(fault);
    ptrace(PTRACE_SETSIGMASK, tid(), sizeof mask, &mask);
    last_result_ = run_to_trampoline();
}

long BorrowedThread::system_call(long number, uint64_t first, uint64_t next) {
    call(libc_.system_call, {static_cast<uint64_t>(number), first, next});
    return last_result_;
}

// Returns the result of the last system call on the way.
long BorrowedThread::run_to_trampoline() {
    long result = 0;
    user_regs_struct state{};
    while (state.orig_rax != SYS_rt_sigreturn || state.rsp != frame_ + 8) {
        result = static_cast<long>(state.rax);
        if (resume(PTRACE_SYSCALL) == Tracee::Stop::system_call) state = thread_.registers();
    }
    // Only from an interrupt does the kernel restart the thread's own system call. On the way there
    // it must make some call, and a seccomp filter may kill for an invalid one.
    state.orig_rax = SYS_getpid;
    state.rip = libc_.signal_return;
    thread_.set_registers(state);
    ptrace(PTRACE_INTERRUPT, tid(), nullptr, nullptr);
    resume(PTRACE_CONT);
    return result;
}

Tracee::Stop BorrowedThread::resume(int request) {
    ptrace(static_cast<__ptrace_request>(request), tid(), nullptr, nullptr);
    const Tracee::Stop stop = thread_.wait(longest_call);
    is_lost_ = stop == Tracee::Stop::ended || stop == Tracee::Stop::timed_out;
    if (stop == Tracee::Stop::ended) base::fail("it ended");
    if (stop == Tracee::Stop::timed_out)
        base::fail("one of its threads keeps the loader or the allocator locked");
    if (stop != Tracee::Stop::signal) return stop;
    const int number = thread_.signal();
    thread_.drop_signal();
    was_told_to_stop_ |= number == SIGSTOP;
    if (number == SIGSYS) base::fail("its seccomp filter forbids a call that Sonde needs");
    if (number != SIGSTOP) base::fail("loading Sonde's library raised signal {}", number);
    return stop;
}

}  // namespace sonde::capture
