// build: -O1 -fno-pie -no-pie
// Loads and stores that fault, in each way of forming an address.
#include "faults.h"

FAULT("load", "mov $forbidden, %edi; mov 24(%rdi), %rax");
FAULT("null", "mov $0, %edi; mov (%rdi), %rdi");
FAULT("store", "mov $read_only, %edi; mov $3, %ecx; mov %rax, 8(%rdi,%rcx,8)");
FAULT("after a store", "movl $7, writable; movq %rbx, %xmm1; push %rcx; mov %al, hole");
FAULT("relative load", "mov forbidden+8(%rip), %rcx");
FAULT("relative store", "movl $1, read_only(%rip)");
FAULT("relative vector", "paddq hole(%rip), %xmm1");
FAULT("read and write", "mov $read_only, %edi; adc %rax, (%rdi)");
FAULT("locked", "lock notq read_only(%rip)");
FAULT("across pages", "mov $forbidden-3, %edi; mov (%rdi), %rax");
FAULT("store across pages", "mov $forbidden-3, %edi; mov %rax, (%rdi)");
FAULT("not canonical", "mov (%rax), %rcx");
FAULT("not canonical, by rbp", "mov (%rbp), %rcx");
FAULT("kernel address", "mov $-4096, %rdi; mov (%rdi), %rcx");
FAULT("misaligned vector", "movaps writable+8(%rip), %xmm0");
FAULT("past the file", "mov past_the_file(%rip), %eax");
FAULT("absolute", "movabs hole, %rax");
FAULT("32-bit address", "lea hole(%rip), %rdi; bts $40, %rdi; mov (%edi), %eax");
FAULT("xlat", "mov $forbidden, %ebx; xlat");
FAULT("gs without a base", "mov %gs:16, %rax");
FAULT("second of two", "mov $writable, %edi; mov (%rdi), %r8; mov 4096(%rdi), %r9");
FAULT("after a branch", "jc 1f; nop; 1: jnc 2f; nop; 2: mov hole(%rip), %r10");
FAULT("in a loop", "mov $writable, %edi; 1: adc (%rdi), %rax; lea 512(%rdi), %rdi; jmp 1b");
FAULT("in a callee", "call 1f; 1: call 2f; 2: mov hole, %eax");
FAULT("direction", "std; mov hole, %eax");
FAULT("code is not writable", "1: movb $0, 1b(%rip)");
