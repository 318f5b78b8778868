// build: -O2 -g
// Patches generated code in a writable and executable page with no system call in between:
// first a constant, then the target of a jump. Every call must run the newest code.
// Prints "ok".
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

static void emit_return(unsigned char* at, int value) {
    at[0] = 0xb8;  // mov $value, %eax
    memcpy(at + 1, &value, 4);
    at[5] = 0xc3;  // ret
}

int main(void) {
    unsigned char* code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    int (*volatile function)(void) = (int (*)(void))code;
    for (int value = 0; value < 200; value++) {
        emit_return(code, value);
        for (int i = 0; i < 50; i++) CHECK(function() == value);
    }
    for (int slot = 1; slot < 8; slot++) emit_return(code + 16 * slot, -slot);
    for (int round = 0; round < 200; round++) {
        int slot = 1 + round % 7;
        code[0] = 0xeb;  // jmp to the slot
        code[1] = 16 * slot - 2;
        for (int i = 0; i < 50; i++) CHECK(function() == -slot);
    }
    puts("ok");
}
