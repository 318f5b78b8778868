// build: -O1 -static -nostdlib
// Reads, writes and branches by a generator that its test repeats. It touches nothing else.
__asm__(
    ".bss; .balign 1 << 20; memory: .skip (8 << 20) + 4096\n"
    ".text; .globl _start; .type _start, @function; .balign 128\n"
    "_start: mov $1, %eax; mov $40000, %ecx\n"
    "1: imul $1664525, %eax, %eax; add $1013904223, %eax\n"
    // A few places a megabyte apart, which clash in every table that is indexed by low bits.
    "   mov %eax, %edx; shr $9, %edx; and $0x700fff, %edx\n"
    "   test $0x30000000, %eax\n"
    "decision: jz 2f\n"
    "   mov memory(%rdx), %rsi; jmp 3f\n"
    "2: mov %esi, memory(%rdx)\n"
    "3: dec %ecx\n"
    "repetition: jnz 1b\n"
    "   mov $231, %eax; xor %edi, %edi; syscall\n"
    ".size _start, . - _start");
