// build: -O1
// Code changes instructions just ahead of itself, as unpackers do: after a jump, and without one.
#include "../checks.h"

long after_jump(int value), in_loop(int turns), straight_ahead(int value);

ASM(R"(
    .pushsection changing, "awx"
after_jump:     mov %edi, 1f+1(%rip); jmp 1f
1:              mov $0, %eax; ret
in_loop:        xor %eax, %eax; movl $0, 1f+1(%rip); jmp 1f
1:              add $1000, %eax; incl 1b+1(%rip); dec %edi; jnz 1b
                ret
straight_ahead: mov %edi, 1f+1(%rip)
1:              mov $0, %eax; ret
    .popsection
)");

int main(void) {
    for (int i = 1; i < 50; i++) EQUAL(after_jump(i), i);
    for (int i = 1; i < 20; i++) EQUAL(in_loop(i), i * (i - 1) / 2);
    for (int i = 1; i < 50; i++) EQUAL(straight_ahead(i), i);
    puts("ok");
}
