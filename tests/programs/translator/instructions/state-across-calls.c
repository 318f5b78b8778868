// build: -O1
// All extended state outlasts the first run of code, system calls of each kind, and a signal.
#include "../checks.h"

#include <cpuid.h>

enum {
    X87_SSE_AVX_AVX512 = 0xe7,
    LEGACY_REGISTERS = 32,
    LEGACY_END = 416,
    HEADER = 512,
    EXTENDED = 576
};
unsigned char before[4 * PAGE] __attribute__((aligned(64))),
    after[4 * PAGE] __attribute__((aligned(64)));

void call_with_state(long number, long first, long second, long third);
ASM(R"(
call_with_state:
    mov %rdi, %r8; mov %rsi, %rdi; mov %rdx, %rsi; mov %rcx, %r9
    mov $0xe7, %eax; xor %edx, %edx; xrstor before(%rip); xsave before(%rip)
    lea 1f(%rip), %rax; call *%rax
    mov $0xe7, %eax; xor %edx, %edx; xsave after(%rip)
    fninit; ret
1:  mov %r8, %rax; mov %r9, %rdx; xor %r10d, %r10d; xor %r8d, %r8d; syscall
    ret
)");

static void try(long number, long first, long second, long third) {
    __builtin_ia32_fxsave(before);
    for (size_t i = LEGACY_REGISTERS; i < LEGACY_END; i++)
        before[i] = i < 160 && i % 16 > 9 ? 0 : rand();
    unsigned enabled, high, size, offset;
    __asm__("xgetbv" : "=a"(enabled), "=d"(high) : "c"(0));
    before[HEADER] = enabled & X87_SSE_AVX_AVX512;
    for (int part = 2; part < 8; part++) {
        if (!(before[HEADER] >> part & 1)) continue;
        __cpuid_count(13, part, size, offset, high, high);
        for (unsigned i = 0; i < size; i++) before[offset + i] = rand();
    }
    call_with_state(number, first, second, third);
    for (size_t i = 24; i < sizeof before; i++) {
        if (i < LEGACY_END || i >= EXTENDED) EQUAL(after[i], before[i]);
    }
}

static void on_signal(int number, siginfo_t* info, void* context) {
    printf("%.1f\n", 1.5 * number);
}

int main(void) {
    NEEDS(__builtin_cpu_supports("avx"));
    handle(SIGUSR1, on_signal, 0);
    char text[PAGE];
    const pid_t parent = getpid();
    try(SYS_getppid, 0, 0, 0);
    try(SYS_brk, 0, 0, 0);
    try(SYS_mprotect, (long)map(PAGE, RW), PAGE, RX);
    try(SYS_readlink, (long)"/proc/self/exe", (long)text, sizeof text);
    try(SYS_execve, (long)"/missing", (long)environ, (long)environ);
    try(SYS_kill, parent, SIGUSR1, 0);
    try(SYS_fork, 0, 0, 0);
    int status;
    if (getpid() != parent) _exit(0);
    CHECK(wait(&status) > 0 && status == 0);
    puts("ok");
}
