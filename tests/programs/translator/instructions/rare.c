// build: -O1
// Instructions and encodings that compilers seldom emit. Each function returns 7.
#include "../checks.h"

#define CASE(name, code)                          \
    ASM(".pushsection .rodata; 8: .asciz \"" name \
        "\"; .popsection\n"                       \
        ".pushsection cases, \"aw\"; .quad 8b, 9f; .popsection\n9:" code)

extern const struct Case {
    const char* name;
    Function* code;
} __start_cases[], __stop_cases[];

ASM("seven: mov $7, %eax; ret");
CASE("jump over a lock prefix",
     "push $6; test %rsp, %rsp; jnz 1f; lock; 1: incq (%rsp); pop %rax; ret");
CASE("jump into an immediate", "xor %eax, %eax; 1: mov $0xc307b0, %ecx; jmp 1b+1");
CASE("prefixed returns", "call 1f; rep ret; 1: call seven; bnd ret");
CASE("prefixed transfers",
     "endbr64; lea 1f(%rip), %rax; notrack jmp *%rax; 1: bnd call seven; bnd jmp 2f; 2: ret");
CASE("padded call of TLS", ".byte 0x66, 0x66, 0x48; call seven; ret");
CASE("relaxed call", "addr32 call seven; ret");
CASE("branch hints", "xor %eax, %eax; .byte 0x2e; jnz 1f; .byte 0x3e; jz seven; 1: ud2");
CASE("fifteen bytes", ".fill 6, 1, 0x66; .byte 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0; jmp seven");
CASE("call through the stack", "lea seven(%rip), %rax; push %rax; call *(%rsp); pop %rcx; ret");
CASE("call through its own slot", "lea seven(%rip), %rax; mov %rax, -8(%rsp); call *-8(%rsp); ret");
CASE("pop through the stack", "push $1; push $7; pop (%rsp); pop %rax; ret");
CASE("pop of the stack pointer", "push $7; push %rsp; push $1; pop %rax; pop %rsp; pop %rax; ret");
CASE("nested enter",
     "push %rbp; mov %rsp, %rbp; push $7; enter $16, $2; mov -8(%rbp), %rax; leave; leave; ret");
CASE("32-bit counter",
     "movabs $0x100000007, %rcx; xor %eax, %eax; 1: inc %eax; addr32 loop 1b; bts $32, %rcx; jecxz "
     "2f; ud2; 2: ret");
CASE("long block", "xor %eax, %eax; .rept 3007; inc %eax; .endr; sub $3000, %eax; ret");
CASE("many branches",
     "xor %eax, %eax; .rept 1007; inc %eax; jz 1f; .endr; sub $1000, %eax; 1: ret");
CASE("the flag that shows cpuid",
     "pushf; xorl $1 << 21, (%rsp); mov (%rsp), %rcx; popf; call seven; pushf; xor (%rsp), %rcx; "
     "btc $21, (%rsp); popf; add %rcx, %rax; ret");
CASE(
    "cpuid and clocks",
    "push %rbx; xor %eax, %eax; cpuid; rdtsc; rdtscp; xor %ecx, %ecx; xgetbv; pop %rbx; jmp seven");
CASE("selectors",
     "mov %cs, %eax; mov %ss, %ecx; mov %gs, %edx; sub %ecx, %eax; add %edx, %eax; dec %eax; ret");
CASE("shadow stack probe", "mov $7, %eax; rdsspq %rax; ret");
CASE("prefetch of nothing",
     "xor %eax, %eax; prefetcht0 (%rax); prefetchw 8(%rax); nopl (%rax); jmp seven");
CASE("what a system call leaves",
     "mov $110, %eax; stc; syscall; 1: lea 1b(%rip), %rax; sbb %rcx, %rax; and $1, %r11d; lea "
     "7(%rax,%r11), %rax; ret");

int main(void) {
    for (const struct Case* one = __start_cases; one < __stop_cases; one++) {
        printf("%s\n", one->name), fflush(stdout);
        for (int turn = 0; turn < 3; turn++) EQUAL(one->code(), 7);
    }
    puts("ok");
}
