// build: -O1
// Code lies in many places too far apart for one cache to reach, reads data beside itself, and
// ends on the last byte of its mapping.
#include "../checks.h"

extern const unsigned char pattern[], pattern_end[];
ASM(R"(
pattern:
1:  .quad 0
    mov 1b(%rip), %rax; lea 1b(%rip), %rcx; sub %rcx, %rax
    call 2f; ret
2:  add 1b(%rip), %rax; ret
pattern_end:
)");

int main(void) {
    enum { PLACES = 200 };
    const long spacing = 5L << 30, size = pattern_end - pattern;
    unsigned char* space = map(PLACES * spacing, PROT_NONE);
    for (int turn = 0; turn < 3 * PLACES; turn++) {
        unsigned char *page = space + turn % PLACES * spacing, *code = page + PAGE - size;
        if (turn < PLACES) {
            mprotect(page, PAGE, RW);
            memcpy(code, pattern, size);
            memcpy(code, &code, 8);
            mprotect(page, PAGE, turn % 2 ? RX : RWX);
        }
        EQUAL(run(code + 8), code);
    }
    puts("ok");
}
