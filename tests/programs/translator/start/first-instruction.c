// build: -O1 -static -Wl,-e,entry
// A program starts with the kernel's registers and stack, and with no thread pointer.
#include "../checks.h"

#include <asm/prctl.h>

long registers[15], flags, *stack, thread_pointer = -1;
struct _libc_fpstate vectors __attribute__((aligned(16)));

ASM(R"(
    .globl entry
entry:
    .set place, 0
    .irp name, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    mov %\name, registers+place(%rip)
    .set place, place + 8
    .endr
    mov %rsp, stack(%rip)
    pushf; pop flags(%rip)
    fxsave vectors(%rip)
    mov $158, %eax; mov $0x1003, %edi; lea thread_pointer(%rip), %rsi; syscall
    jmp _start
)");

int main(int count, char** words, char** variables) {
    for (size_t i = 0; i < COUNT(registers); i++) EQUAL(registers[i], 0);
    EQUAL(flags, 0x202);
    EQUAL(thread_pointer, 0);
    EQUAL((long)stack % 16, 0);
    CHECK(stack[0] == count && words == (char**)stack + 1 && variables == words + count + 1);
    CHECK(vectors.cwd == 0x37f && vectors.ftw == 0 && vectors.mxcsr == 0x1f80);
    CHECK(memcmp(vectors._xmm, (char[256]){0}, 256) == 0);
    puts("ok");
}
