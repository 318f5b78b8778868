// build: -O1 -fno-pie -no-pie
// Instructions that use the stack fault before they change anything.
#include "faults.h"

FAULT("push", "mov $hole+8, %esp; push %rax");
FAULT("push from memory", "push hole(%rip)");
FAULT("pop", "mov $hole, %esp; pop %rax");
FAULT("pop to memory", "pop read_only(%rip)");
FAULT("pushf", "mov $hole+8, %esp; pushf");
FAULT("call", "mov $read_only+64, %esp; call 1f; 1:");
FAULT("call of a function", "mov $hole+64, %esp; call getpid");
FAULT("indirect call", "mov $hole+64, %esp; mov $1f, %eax; call *%rax; 1:");
FAULT("call through memory", "movq $1f, writable; mov $hole+64, %esp; call *writable(%rip); 1:");
FAULT("call across pages", "mov $stack_page+4, %esp; call 1f; 1:");
FAULT("return", "mov $hole, %esp; ret");
FAULT("return from a call", "call 1f; 1: mov $forbidden, %esp; ret");
FAULT("return and pop", "mov $hole, %esp; ret $16");
FAULT("leave", "mov $hole, %ebp; leave");
FAULT("enter", "mov $hole+8, %esp; enter $32, $0");
FAULT("no stack at all", "mov $0, %esp; jmp 1f; 1: mov $2f, %eax; jmp *%rax; 2:");
FAULT("not canonical", "mov %rax, %rsp; call 1f; 1:");
FAULT("overflow", "mov $stack_page+2048, %esp; 1: call 1b");
