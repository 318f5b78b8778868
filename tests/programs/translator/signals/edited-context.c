// build: -O1
// All that a handler changes in its context takes effect: registers, flags, vectors, the rounding
// mode, the mask and the alternate stack.
#include "../checks.h"

#include <xmmintrin.h>

long after[18];
void trap_and_save(void);

ASM(R"(
trap_and_save:
    .irp name, rbx, rbp, r12, r13, r14, r15; push %\name; .endr
    xor %eax, %eax
    ud2
    .set place, 0
    .irp name, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx
    mov %\name, after+place(%rip)
    .set place, place + 8
    .endr
    pushf; pop after+15*8(%rip); cld
    movq %xmm9, after+16*8(%rip)
    .irp name, r15, r14, r13, r12, rbp, rbx; pop %\name; .endr
    ret
)");

static char other_stack[1 << 16];

static void edit(int number, siginfo_t* info, void* context) {
    ucontext_t* state = context;
    for (int i = REG_R8; i <= REG_RCX; i++) REGISTERS(context)[i] = 100 + i;
    REGISTERS(context)[REG_RIP] += 2;
    REGISTERS(context)[REG_EFL] ^= ARITHMETIC_FLAGS | DIRECTION;
    state->uc_mcontext.fpregs->_xmm[9].element[0] = 77;
    state->uc_mcontext.fpregs->mxcsr = 0x5f80;
    sigaddset(&state->uc_sigmask, SIGUSR2);
    state->uc_stack = (stack_t){other_stack, 0, sizeof other_stack};
}

int main(void) {
    handle(SIGILL, edit, 0);
    __asm__ volatile("pcmpeqb %%xmm9, %%xmm9" ::: "xmm9");
    trap_and_save();
    for (int i = REG_R8; i <= REG_RCX; i++) EQUAL(after[i], 100 + i);
    EQUAL(after[15] & 0xcc5, 0xc81);
    EQUAL((int)after[16], 77);
    EQUAL(_mm_getcsr(), 0x5f80);
    CHECK(is_blocked(SIGUSR2) && !is_blocked(SIGILL));
    stack_t stack;
    sigaltstack(NULL, &stack);
    EQUAL(stack.ss_sp, other_stack);
    puts("ok");
}
