// build: -O1 -fno-pie -no-pie
// A transfer to an address that is not canonical faults at the instruction itself.
#include "faults.h"

FAULT("jump", "jmp *%rax");
FAULT("return", "push %rax; ret");
FAULT("smashed return", "call 1f; 1: mov %rbx, (%rsp); ret");
