// burn(n) runs exactly 2n + 1 instructions, n of them conditional jumps, and touches no data but
// its return address.
#pragma once

#define ASSEMBLY_FUNCTION(name, body)                                                  \
    __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name \
            ":\n.cfi_startproc\n" body "\n.cfi_endproc\n.size " #name ", . - " #name   \
            "\n"                                                                       \
            ".popsection")

#ifdef __cplusplus
extern "C"
#endif
    void
    burn(long n);
ASSEMBLY_FUNCTION(burn, "1: sub $1, %rdi\njnz 1b\nret");
