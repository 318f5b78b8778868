// build: -O1
// Calls that never return and returns that no call made, each many times over.
#include "../checks.h"

Function own_address, retpoline, pushed_target, skipped_frame, inline_data, popped_arguments,
    hooked_return, jump_back, shifted_frame;

ASM(R"(
seven:            mov $7, %eax; ret
own_address:      call 1f
1:                pop %rax; lea 1b-7(%rip), %rcx; sub %rcx, %rax; ret
retpoline:        lea seven(%rip), %r11; call 2f
1:                pause; lfence; jmp 1b
2:                mov %r11, (%rsp); ret
pushed_target:    lea seven(%rip), %rax; push %rax; ret
skipped_frame:    call 1f; ud2
1:                add $8, %rsp; jmp seven
inline_data:      call 1f; .long 7; ret
1:                mov (%rsp), %rcx; mov (%rcx), %eax; addq $4, (%rsp); ret
popped_arguments: push $3; push $4; call 1f; ret
1:                mov 8(%rsp), %rax; add 16(%rsp), %rax; ret $16
hooked_return:    pop %rdx; lea 1f(%rip), %rcx; push %rcx; jmp seven
1:                jmp *%rdx
jump_back:        call 1f; ret
1:                mov $7, %eax; pop %rcx; jmp *%rcx
shifted_frame:    call 1f; add $32, %rsp; ret
1:                pop %rcx; sub $32, %rsp; push %rcx; jmp seven
)");

int main(void) {
    Function* const functions[] = {own_address,   retpoline,   pushed_target,
                                   skipped_frame, inline_data, popped_arguments,
                                   hooked_return, jump_back,   shifted_frame};
    for (size_t i = 0; i < COUNT(functions); i++) {
        for (int turn = 0; turn < 100000; turn++) EQUAL(run(functions[i]), 7);
    }
    puts("ok");
}
