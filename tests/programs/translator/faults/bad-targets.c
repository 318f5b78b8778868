// build: -O1 -fno-pie -no-pie
// Control goes where there is no code. The fault is at the target, after the transfer.
#include "faults.h"

FAULT("jump to a hole", "jmp hole");
FAULT("branch to a hole", "jc hole");
FAULT("branch not taken", "jnc hole");
FAULT("call of a hole", "call hole");
FAULT("call of null", "mov $0, %eax; call *%rax");
FAULT("jump to data", "mov $not_executable, %eax; jmp *%rax");
FAULT("call of data", "call not_executable");
FAULT("call of the stack", "mov %rsp, %rax; call *%rax");
FAULT("forbidden", "jmp forbidden");
FAULT("return to a hole", "push $hole; ret");
FAULT("return to data", "call 1f; 1: movq $not_executable, (%rsp); ret");
FAULT("past the file", "jmp past_the_file");
FAULT("kernel address", "mov $-4096, %rax; jmp *%rax");
FAULT("target is unreadable", "jmp *hole(%rip)");
FAULT("callee is unreadable", "mov $forbidden, %eax; call *8(%rax)");
FAULT("instruction across pages", "jmp executable+4092");
