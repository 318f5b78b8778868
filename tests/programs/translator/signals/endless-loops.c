// build: -O1
// A signal reaches every shape of loop that never ends and makes no system call.
#include "../checks.h"

extern char direct[], conditional[], indirect[], by_loop[], by_return[], by_call[], by_string[];
char buffer[1 << 16];

ASM(R"(
direct:      jmp direct
conditional: xor %eax, %eax
1:           jz 1b
indirect:    lea 1f(%rip), %rax
1:           jmp *%rax
by_loop:     mov $-1, %rcx
1:           loop 1b
by_return:   lea 1f(%rip), %rax
1:           push %rax; ret
by_call:     pop %rax; call by_call
by_string:   lea buffer(%rip), %rdi; mov $1 << 16, %ecx; rep stosb; jmp by_string
)");

static sigjmp_buf escape;

static void on_alarm(int number, siginfo_t* info, void* context) { siglongjmp(escape, 1); }

int main(void) {
    handle(SIGALRM, on_alarm, 0);
    char* loops[] = {direct, conditional, indirect, by_loop, by_return, by_call, by_string};
    for (volatile size_t i = 0; i < 3 * COUNT(loops); i++) {
        if (sigsetjmp(escape, 1)) continue;
        alarm_in(2000);
        run(loops[i % COUNT(loops)]);
    }
    puts("ok");
}
