// build: -O1
// A program that sets the trap flag gets SIGTRAP after each of its own instructions.
#include "../checks.h"

void stepped(void);
ASM(R"(
stepped: pushf; orl $0x100, (%rsp); popf
         mov $2, %ecx
1:       call 2f
         dec %ecx; jnz 1b
         lea 3f(%rip), %rax; jmp *%rax
2:       ret
3:       pushf; andl $~0x100, (%rsp); popf
         ret
)");

static long places[64], steps;

static void on_step(int number, siginfo_t* info, void* context) {
    CHECK(steps < COUNT(places) && info->si_code == TRAP_TRACE);
    places[steps++] = REGISTERS(context)[REG_RIP] - (long)stepped;
}

int main(void) {
    handle(SIGTRAP, on_step, 0);
    stepped();
    for (int i = 0; i < steps; i++) printf("%ld\n", places[i]);
    puts("ok");
}
