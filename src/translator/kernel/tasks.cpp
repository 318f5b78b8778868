#include "translator/kernel/tasks.h"

#include <linux/sched.h>

#include <cerrno>

#include "translator/core/call_stack.h"
#include "translator/core/dispatcher.h"
#include "translator/core/session.h"
#include "translator/core/tool.h"
#include "translator/kernel/signal_actions.h"
#include "translator/kernel/signals.h"
#include "translator/support/program_memory.h"

extern "C" long clone_onto_stack(const sonde::translator::SystemCall* call,
                                 void (*start)(sonde::translator::Thread&),
                                 sonde::translator::Thread* child);

asm(R"(
    .text
clone_onto_stack:
    push %rbx
    push %rbp
    mov %rsi, %rbx
    mov %rdx, %rbp
    mov (%rdi), %rax
    mov 16(%rdi), %rsi
    mov 24(%rdi), %rdx
    mov 32(%rdi), %r10
    mov 40(%rdi), %r8
    mov 8(%rdi), %rdi
    syscall
    test %rax, %rax
    jnz 1f
    mov %rbp, %rdi
    call *%rbx
1:  pop %rbp
    pop %rbx
    ret
)");

namespace sonde::translator {
namespace {

using wire::system_call;

// The four calls as one. The child's stack is taken out, since the translator needs its own there.
class CloneCall {
public:
    // Returns an error, or 0.
    long read(const SystemCall& call) {
        call_ = call;
        if (call.number == SYS_fork) call_ = {SYS_clone, {SIGCHLD}};
        if (call.number == SYS_vfork) call_ = {SYS_clone, {CLONE_VM | CLONE_VFORK | SIGCHLD}};
        if (call_.number == SYS_clone) {
            flags_ = call_.arguments[0] & UINT32_MAX;
            stack_ = call_.arguments[1];
            return 0;
        }
        const uint64_t size = call.arguments[1];
        if (size > page_bytes) return -E2BIG;
        if (size < CLONE_ARGS_SIZE_VER0) return -EINVAL;
        if (!copy_guarded(&arguments_, reinterpret_cast<void*>(call.arguments[0]), size))
            return -EFAULT;
        if ((arguments_.known.stack == 0) != (arguments_.known.stack_size == 0)) return -EINVAL;
        call_.arguments[0] = address_of(&arguments_);
        flags_ = arguments_.known.flags;
        stack_bytes_ = arguments_.known.stack_size;
        stack_ = arguments_.known.stack + stack_bytes_;
        return 0;
    }

    bool has(uint64_t flag) const { return (flags_ & flag) != 0; }
    uint64_t program_stack() const { return stack_; }
    uint64_t stack_bytes() const { return stack_bytes_; }

    const SystemCall& on_stack(uint64_t top) {
        if (call_.number == SYS_clone) {
            call_.arguments[1] = top;
        } else {
            arguments_.known.stack_size = top == 0 ? 0 : page_bytes;
            arguments_.known.stack = top - arguments_.known.stack_size;
        }
        return call_;
    }

private:
    SystemCall call_{};
    uint64_t flags_ = 0;
    uint64_t stack_ = 0;
    uint64_t stack_bytes_ = 0;
    struct {
        clone_args known;
        std::array<std::byte, page_bytes> later;
    } arguments_;
};

void run_new_task(Thread& thread) {
    adopt_thread(thread);
    use_signal_stack(thread);
    if (thread.signals.actions == &thread.signals.own_actions) install_standing_handlers(thread);
    restore_signals(thread, thread.signals.first_mask);
    run_thread(thread);
}

long start_in_same_memory(Thread& parent, CloneCall& clone, SignalSet mask) {
    Thread* child = create_thread();
    if (child == nullptr) return -ENOMEM;
    child->registers = parent.registers;
    (*child)[Reg::rax] = 0;
    if (clone.program_stack() != 0) (*child)[Reg::rsp] = clone.program_stack();
    child->flags = parent.flags;
    child->pc = parent.pc;
    child->program_gs = parent.program_gs;
    child->is_freed_by_parent = clone.has(CLONE_VFORK);
    child->signals.first_mask = mask;
    child->signals.alternate_stack =
        clone.has(CLONE_VFORK) ? parent.signals.alternate_stack : stack_t{nullptr, SS_DISABLE, 0};
    child->signals.actions = parent.signals.actions;
    if (!clone.has(CLONE_SIGHAND)) {
        const Locked locked(translator_lock);
        child->signals.own_actions = *parent.signals.actions;
        child->signals.actions = &child->signals.own_actions;
        if (clone.has(CLONE_CLEAR_SIGHAND)) forget_handlers(*child);
    }
    tool().begin_child(parent, *child, clone.stack_bytes());
    tool().resume(parent, true);
    const long result = clone_onto_stack(&clone.on_stack(child->own_stack), run_new_task, child);
    tool().pause(parent);
    if (result < 0 || clone.has(CLONE_VFORK)) destroy_thread(*child);
    return result;
}

long fork_process(Thread& thread, CloneCall& clone) {
    const auto& [number, arguments] = clone.on_stack(0);
    const Locked locked(translator_lock);
    tool().before_fork(thread);
    prepare_session_for_fork();
    const long result =
        system_call(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
    resume_session_after_fork(result);
    tool().after_fork(thread, result == 0);
    if (result != 0) return result;

    forget_other_threads(thread);
    thread.has_signal = false;  // The parent's.
    thread.signals.postponed.si_signo = thread.signals.hidden_pending.si_signo = 0;
    open_thread_area(thread);
    if (clone.has(CLONE_CLEAR_SIGHAND)) {
        forget_handlers(thread);
        install_standing_handlers(thread);
    }
    if (clone.program_stack() != 0) {
        thread[Reg::rsp] = clone.program_stack();
        start_stack(thread);
    }
    return 0;
}

}  // namespace

long start_task(Thread& thread, SystemCall call) {
    CloneCall clone;
    if (const long error = clone.read(call)) return error;
    SignalSet mask = 0;
    if (!block_signals(thread, mask)) return restart_call;
    const long result = clone.has(CLONE_VM) ? start_in_same_memory(thread, clone, mask)
                                            : fork_process(thread, clone);
    restore_signals(thread, mask);
    return result;
}

long end_task(Thread& thread, const SystemCall& call) {
    SignalSet mask = 0;
    if (!block_signals(thread, mask)) return restart_call;
    mask = ~SignalSet{0};
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
    name_thread_area(thread.area());
    if (call.number == SYS_exit_group) {
        send(wire::MessageKind::exiting,
             {bytes_of(wire::TaskMessage{static_cast<int32_t>(system_call(SYS_getpid))})});
    } else if (!thread.is_freed_by_parent) {
        destroy_running_thread(thread, static_cast<int>(call.arguments[0]));
    }
    return system_call(call.number, call.arguments[0]);
}

}  // namespace sonde::translator
