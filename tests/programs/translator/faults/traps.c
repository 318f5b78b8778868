// build: -O1 -fno-pie -no-pie
// Instructions that raise a signal by their nature.
#include "faults.h"

FAULT("int3", "int3");
FAULT("int 3", ".byte 0xcd, 3");
FAULT("int1", ".byte 0xf1");
FAULT("int 4", "int $4");
FAULT("int 0x21", "int $0x21");
FAULT("ud2", "ud2");
FAULT("ud1", "ud1 %eax, %ecx");
FAULT("no such opcode", ".byte 0x06");
FAULT("lock on a register", ".byte 0xf0; add %eax, %ecx");
FAULT("hlt", "hlt");
FAULT("cli", "cli");
FAULT("in", "in $0x80, %al");
FAULT("rdmsr", "rdmsr");
FAULT("divide by zero", "mov $0, %ecx; div %rcx");
FAULT("quotient too large", "mov $1, %ecx; div %ecx");
FAULT("vector exception",
      "movl $0x1d80, writable; ldmxcsr writable; cvtsi2sd %eax, %xmm0;"
      "pxor %xmm1, %xmm1; divsd %xmm1, %xmm0");
FAULT("x87 exception",
      "fninit; movw $0x37b, writable; fldcw writable; fldz; fld1;"
      "fdiv %st(1), %st; jmp 1f; 1: fwait");
