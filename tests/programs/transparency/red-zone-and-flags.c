// build: -O2 -g
// Keeps data in all 128 bytes below the stack pointer across jumps and a system call, and
// keeps the carry, overflow and direction flags live across jumps, calls and returns.
// Neither may be disturbed. Prints "ok".
#include <err.h>
#include <stdio.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

enum { CARRY = 0x1, DIRECTION = 0x400, OVERFLOW = 0x800 };
long red_zone_sum(long seed);
long flags_after_transfers(long a, long b);

__asm__(
    ".pushsection .text\n"
    "red_zone_sum:\n"
    "   mov $-16, %rcx\n"
    "1: mov %rdi, (%rsp,%rcx,8); inc %rdi; inc %rcx; jnz 1b\n"
    "   lea 2f(%rip), %rax; jmp *%rax; ud2\n"
    "2: mov $39, %eax; syscall\n"  // getpid
    "   xor %eax, %eax; mov $-16, %rcx\n"
    "3: add (%rsp,%rcx,8), %rax; inc %rcx; jnz 3b\n"
    "   ret\n"
    "flags_after_transfers:\n"
    "   std; add %rsi, %rdi\n"
    "   jmp 1f; ud2\n"
    "1: call 4f\n"
    "   lea 4f(%rip), %rax; call *%rax\n"
    "   lea 2f(%rip), %rax; jmp *%rax; ud2\n"
    "2: mov $3, %ecx\n"
    "3: loop 3b\n"
    "   pushfq; pop %rax; cld\n"
    "4: ret\n"
    ".popsection");

static long flags(long a, long b) {
    return flags_after_transfers(a, b) & (CARRY | DIRECTION | OVERFLOW);
}

int main(void) {
    for (long i = 0; i < 5000; i++) {
        CHECK(red_zone_sum(i) == 16 * i + 120);
        CHECK(flags(i, 1) == DIRECTION);
        CHECK(flags(-1, i + 1) == (DIRECTION | CARRY));
        CHECK(flags(__LONG_MAX__, i + 1) == (DIRECTION | OVERFLOW));
        CHECK(flags(-__LONG_MAX__ - 1, -1) == (DIRECTION | OVERFLOW | CARRY));
    }
    puts("ok");
}
