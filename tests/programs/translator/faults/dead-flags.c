// build: -O1 -fno-pie -no-pie
// The flags at a fault are exact even where the next instruction would overwrite them.
#include "faults.h"

FAULT("load", "jmp 1f; 1: mov hole, %eax; xor %eax, %eax");
FAULT("comparison", "jc 1f; 1: cmp hole, %eax");
FAULT("callee", "call 1f; 1: mov %eax, hole; test %eax, %eax");
FAULT("return", "call 1f; add hole, %eax; 1: ret");
FAULT("indirect jump", "mov $1f, %eax; jmp *%rax; 1: sub hole, %eax");
