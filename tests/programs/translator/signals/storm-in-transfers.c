// build: -O1 -fno-pie -no-pie -mno-red-zone
// A thousand signals land in a loop of calls, returns, jumps and system calls. Each context must
// be one that the loop really passes through, and nothing that the handler clobbers may reach it.
#include "../checks.h"

enum { SIGNALS = 1000 };

// At `address`, r15 is `mark` and the stack is `depth` bytes deep.
extern const struct Place { long address, mark, depth; } __start_places[], __stop_places[];
extern char loop_start[], loop_end[];
volatile long signals, is_over, loop_stack, turns, memory_turns;
long storm_loop(void);

// The carry, overflow and direction flags stay set all the way round. r14 counts the turns.
ASM(R"(
.macro at mark, depth, instruction:vararg
    .pushsection places, "a"; .quad 9f, \mark, \depth; .popsection
9:  \instruction
.endm
storm_loop:
    .irp name, rbx, rbp, r12, r13, r14, r15; push %\name; .endr
    mov %rsp, loop_stack(%rip)
    .set value, 1
    .irp name, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r12, r13
    mov $value, %\name
    .set value, value + 1
    .endr
    .irp number, 0, 1, 7, 8, 15; movq %r13, %xmm\number; .endr
    fld1
    xor %r14d, %r14d; xor %r15d, %r15d
    push $0xed7; popf
loop_start:
    at 0, 0, mov $1, %r15d
    at 1, 0, call leaf
    at 2, 0, mov $1, %r15d
    at 1, 0, call *leaf_pointer(%rip)
    at 2, 0, mov $3, %r15d
    at 3, 0, mov $1f, %eax
    at 3, 0, jmp *%rax
1:  at 3, 0, mov $4, %r15d
    at 4, 0, call outer
    at 6, 0, jnc broken
    at 6, 0, jno broken
    at 6, 0, jnz broken
    at 6, 0, lea 1(%r14), %r14
    at 6, 0, mov memory_turns(%rip), %rax
    at 6, 0, lea 1(%rax), %rax
    at 6, 0, mov %rax, memory_turns(%rip)
    at 6, 0, movzbl %r14b, %ecx
    at 6, 0, loop 2f
    at 6, 0, mov $110, %eax
    at 6, 0, syscall
2:  at 6, 0, mov $0, %r15d
    at 0, 0, mov is_over(%rip), %rcx
    at 0, 0, jrcxz 3f
    at 0, 0, jmp loop_end
3:  at 0, 0, jmp loop_start
leaf:
    at 1, 8, mov $2, %r15d
    at 2, 8, ret
    .type outer, @function
outer:
    at 4, 8, push %rbx
    at 4, 16, call middle
    at 6, 16, pop %rbx
    at 6, 8, ret
    .size outer, . - outer
middle:
    at 4, 24, mov $5, %r15d
    at 5, 24, jmp tail
tail:
    at 5, 24, mov $6, %r15d
    at 6, 24, ret
broken: ud2
loop_end:
    cld
    mov %r14, turns(%rip)
    fistpl -8(%rsp); mov -8(%rsp), %eax
    .irp name, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r12, r13; add %\name, %rax; .endr
    .irp number, 0, 1, 7, 8, 15; movq %xmm\number, %rcx; add %rcx, %rax; .endr
    .irp name, r15, r14, r13, r12, rbp, rbx; pop %\name; .endr
    ret
leaf_pointer: .quad leaf
)");

static void check_context(const greg_t* registers) {
    const struct Place* place = __start_places;
    while (place < __stop_places && place->address != registers[REG_RIP]) place++;
    CHECK(place < __stop_places);
    EQUAL(registers[REG_R15], place->mark);
    EQUAL(loop_stack - registers[REG_RSP], place->depth);
    EQUAL(registers[REG_EFL] & 0xfff, 0xed7);
    const int steady[] = {REG_RDX, REG_RBX, REG_RBP, REG_RSI, REG_RDI,
                          REG_R8,  REG_R9,  REG_R10, REG_R12, REG_R13};
    for (size_t i = 0; i < COUNT(steady); i++) EQUAL(registers[steady[i]], i + 1);
}

static void on_alarm(int number, siginfo_t* info, void* context) {
    const greg_t* registers = REGISTERS(context);
    EQUAL(__builtin_ia32_readeflags_u64() & DIRECTION, 0);
    if (turns == 0 && memory_turns > 0) check_context(registers);
    __asm__ volatile("fninit; .irp n, 0, 1, 7, 8, 15; pcmpeqb %%xmm\\n, %%xmm\\n; .endr" ::: "cc");
    if (++signals == SIGNALS)
        is_over = 1;
    else
        alarm_soon();
}

int main(void) {
    handle(SIGALRM, on_alarm, 0);
    alarm_soon();
    EQUAL(storm_loop(), 1 + 55 + 5 * 10);
    EQUAL(turns, memory_turns);
    puts("ok");
}
