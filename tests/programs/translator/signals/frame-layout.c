// build: -O1
// A handler's frame is placed and filled as the kernel does it, and spares the red zone.
#include "../checks.h"

long signal_self(int pid, int number);
void entry(int, siginfo_t*, void*), restorer(void);
extern char after_kill[];
long entry_stack, entry_rax;

ASM(R"(
signal_self:
    mov $-16, %rcx
1:  mov %rcx, (%rsp,%rcx,8); inc %rcx; jnz 1b
    mov $62, %eax; syscall
after_kill:
    mov $-16, %rcx
1:  add (%rsp,%rcx,8), %rax; inc %rcx; jnz 1b
    ret
entry:
    mov %rsp, entry_stack(%rip); mov %rax, entry_rax(%rip)
    jmp inspect
restorer:
    mov $15, %eax; syscall
)");

void inspect(int number, siginfo_t* info, ucontext_t* context) {
    const greg_t* registers = REGISTERS(context);
    const char* vectors = (char*)context->uc_mcontext.fpregs;
    const struct _fpx_sw_bytes* extent = (void*)(vectors + 464);
    EQUAL(entry_stack % 16, 8);
    EQUAL(entry_rax, 0);
    EQUAL(*(long*)entry_stack, restorer);
    EQUAL(context, entry_stack + 8);
    EQUAL(registers[REG_RIP], after_kill);
    EQUAL(registers[REG_RCX], after_kill);
    EQUAL(registers[REG_RAX], 0);
    EQUAL((long)vectors % 64, 0);
    CHECK(vectors + extent->extended_size <= (char*)registers[REG_RSP] - 128);
    EQUAL(extent->magic1, FP_XSTATE_MAGIC1);
    EQUAL(*(unsigned*)(vectors + extent->xstate_size), FP_XSTATE_MAGIC2);
    CHECK(info->si_code == SI_USER && info->si_pid == getpid() && info->si_uid == getuid());
    printf("info at %td, vectors at %td, flags %lx, segments %llx, mask %lx and %llx, stack %d\n",
           (char*)info - (char*)context, vectors - (char*)context, context->uc_flags,
           registers[REG_CSGSFS], *(long*)&context->uc_sigmask, registers[REG_OLDMASK],
           context->uc_stack.ss_flags);
}

int main(void) {
    enum { HAS_RESTORER = 0x04000000 };
    const long action[] = {(long)entry, SA_SIGINFO | HAS_RESTORER, (long)restorer, 0};
    EQUAL(syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, 8), 0);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    mask(SIG_SETMASK, SIGHUP);
    EQUAL(signal_self(getpid(), SIGUSR1), -136);
    puts("ok");
}
