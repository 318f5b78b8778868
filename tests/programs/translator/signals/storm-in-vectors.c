// build: -O1 -mavx2
// Signals land in a loop that keeps all sixteen 256-bit registers and a rounding mode. The handler
// starts with clean state, and what it clobbers is restored.
#include "../checks.h"

#include <immintrin.h>

volatile int signals;
long spin(long* lanes);

ASM(R"(
spin:
    vpcmpeqq %ymm0, %ymm0, %ymm0
    .irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; vpxor %ymm\n, %ymm\n, %ymm\n; .endr
    xor %eax, %eax
1:  call 2f
    inc %rax
    cmpl $500, signals(%rip); jb 1b
    .irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; vmovdqu %ymm\n, 32*(\n-1)(%rdi); .endr
    vzeroupper
    ret
2:  .irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; vpsubq %ymm0, %ymm\n, %ymm\n; .endr
    ret
)");

static void on_alarm(int number, siginfo_t* info, void* context) {
    EQUAL(_mm_getcsr(), 0x1f80);
    EQUAL(((ucontext_t*)context)->uc_mcontext.fpregs->mxcsr, 0x7f80);
    _mm256_zeroall();
    _mm_setcsr(0x3f80);
    if (++signals < 500) alarm_soon();
}

int main(void) {
    NEEDS(__builtin_cpu_supports("avx2"));
    handle(SIGALRM, on_alarm, 0);
    _mm_setcsr(0x7f80);
    long lanes[15 * 4];
    alarm_soon();
    const long turns = spin(lanes);
    for (size_t i = 0; i < COUNT(lanes); i++) EQUAL(lanes[i], turns);
    EQUAL(_mm_getcsr(), 0x7f80);
    puts("ok");
}
