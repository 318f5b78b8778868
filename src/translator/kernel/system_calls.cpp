#include "translator/kernel/system_calls.h"

#include <asm/prctl.h>
#include <sys/prctl.h>

#include <cerrno>

#include "translator/core/session.h"
#include "translator/core/tool.h"
#include "translator/kernel/exec.h"
#include "translator/kernel/identity.h"
#include "translator/kernel/limit_calls.h"
#include "translator/kernel/memory_calls.h"
#include "translator/kernel/signal_actions.h"
#include "translator/kernel/signals.h"
#include "translator/kernel/tasks.h"
#include "translator/support/program_memory.h"

extern "C" {
long interruptible_call(const sonde::translator::SystemCall* call, const volatile bool* has_signal);
extern const char interruptible_start[], interruptible_end[], interruptible_restart[];
}

// The kernel restarts a call by moving back to the instruction, which is within the same range.
asm(R"(
    .text
interruptible_call:
    mov %rsi, %r11
    mov (%rdi), %rax
    mov 16(%rdi), %rsi
    mov 24(%rdi), %rdx
    mov 32(%rdi), %r10
    mov 40(%rdi), %r8
    mov 48(%rdi), %r9
    mov 8(%rdi), %rdi
interruptible_start:
    cmpb $0, (%r11)
    jne interruptible_restart
    syscall
interruptible_end:
    ret
interruptible_restart:
    mov $-513, %rax
    ret
)");

namespace sonde::translator {
namespace {

using enum Reg;

long control_architecture(Thread& thread, const SystemCall& call) {
    constexpr uint64_t enable_shadow_stack = 0x5001;
    constexpr uint64_t end_of_user_addresses = (uint64_t{1} << 47) - page_bytes;
    const uint64_t argument = call.arguments[1];
    switch (static_cast<int>(call.arguments[0])) {
        case ARCH_SET_GS:
            if (argument >= end_of_user_addresses) return -EPERM;
            thread.program_gs = argument;
            return 0;
        case ARCH_GET_GS:
            return write_program(argument, thread.program_gs) ? 0 : -EFAULT;
        case enable_shadow_stack:
            return -EOPNOTSUPP;
        default:
            return pass_to_kernel(thread, call);
    }
}

long control_process(Thread& thread, const SystemCall& call) {
    const long result = pass_to_kernel(thread, call);
    if (static_cast<int>(call.arguments[0]) == PR_SET_NAME) name_thread_area(thread.area());
    return result;
}

long emulate(Thread& thread, const SystemCall& call) {
    switch (static_cast<int>(call.number)) {
        case SYS_mmap:
            return map_memory(thread, call);
        case SYS_munmap:
            return unmap_memory(thread, call);
        case SYS_mprotect:
        case SYS_pkey_mprotect:
            return protect_memory(thread, call);
        case SYS_mremap:
            return remap_memory(thread, call);
        case SYS_brk:
            return move_break(thread, call);
        case SYS_prlimit64:
        case SYS_setrlimit:
        case SYS_getrlimit:
            return change_limit(thread, call);
        case SYS_madvise:
            return advise_on_memory(thread, call);
        case SYS_shmat:
            return attach_shared_memory(thread, call);
        case SYS_shmdt:
            return detach_shared_memory(thread, call);
        case SYS_mlockall:
            return lock_all_memory(thread, call);
        case SYS_rt_sigaction:
            return change_signal_action(thread, call);
        case SYS_rt_sigprocmask:
            return change_signal_mask(thread, call);
        case SYS_sigaltstack:
            return change_alternate_stack(thread, call);
        case SYS_rt_sigreturn:
            return return_from_signal(thread);
        case SYS_rt_sigsuspend:
            return wait_with_mask(thread, call, 0);
        case SYS_ppoll:
            return wait_with_mask(thread, call, 3);
        case SYS_epoll_pwait:
        case SYS_epoll_pwait2:
            return wait_with_mask(thread, call, 4);
        case SYS_pselect6:
        case SYS_io_pgetevents:
            return wait_with_mask(thread, call, 5);
        case SYS_fork:
        case SYS_vfork:
        case SYS_clone:
        case SYS_clone3:
            return start_task(thread, call);
        case SYS_exit:
        case SYS_exit_group:
            return end_task(thread, call);
        case SYS_execve:
        case SYS_execveat:
            return execute(thread, call);
        case SYS_readlink:
        case SYS_readlinkat:
            return read_link(thread, call);
        case SYS_open:
        case SYS_stat:
        case SYS_openat:
        case SYS_newfstatat:
        case SYS_statx:
            return use_path(thread, call);
        case SYS_arch_prctl:
            return control_architecture(thread, call);
        case SYS_prctl:
            return control_process(thread, call);
        // The kernel could not restart a critical section that runs at another address.
        case SYS_rseq:
            return -ENOSYS;
        default:
            return pass_to_kernel(thread, call);
    }
}

long emulate_under_guard(Thread& thread, const SystemCall& call) {
    if (const std::optional<long> result = tool().before_system_call(thread, call)) return *result;
    const long result = emulate(thread, call);
    if (result != restart_call) tool().after_system_call(thread, call, result);
    return result;
}

}  // namespace

long pass_to_kernel(Thread& thread, const SystemCall& call) {
    tool().resume(thread, true);
    const long result = interruptible_call(&call, &thread.has_signal);
    tool().pause(thread);
    return result;
}

uint64_t restart_from(uint64_t pc) {
    const bool is_before_call =
        pc >= address_of(interruptible_start) && pc < address_of(interruptible_end);
    return is_before_call ? address_of(interruptible_restart) : 0;
}

void perform_system_call(Thread& thread) {
    const SystemCall call{
        static_cast<long>(thread[rax]),
        {thread[rdi], thread[rsi], thread[rdx], thread[r10], thread[r8], thread[r9]}};
    thread[rcx] = thread.pc;
    thread[r11] = thread.flags;
    const long result = thread.has_signal ? restart_call : emulate_under_guard(thread, call);
    if (result == restart_call) {
        thread.pc -= system_call_bytes;
    } else if (result != keep_registers || call.number != SYS_rt_sigreturn) {
        thread[rax] = result;
    }
}

}  // namespace sonde::translator
