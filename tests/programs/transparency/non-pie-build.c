// build: -O2 -g -fno-pie -no-pie -D_GNU_SOURCE
// A fixed-address program with absolute 32-bit addressing that takes the address of malloc,
// which makes its own PLT entry the function's canonical address.
// Calls through that pointer must work and dlsym must agree with it. Prints "ok".
#include <dlfcn.h>
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

static long table[16];

int main(void) {
    CHECK((uintptr_t)main < 0x80000000 && (uintptr_t)table < 0x80000000);
    void* (*volatile allocate)(size_t) = malloc;
    void (*volatile release)(void*) = free;
    CHECK(dlsym(RTLD_DEFAULT, "malloc") == (void*)allocate);
    for (long i = 0; i < 16; i++) {
        long* block = allocate(sizeof *block);
        *block = i * i;
        __asm__("mov %1, %c2(,%0,8)" : : "r"(i), "r"(*block), "i"(table) : "memory");
        release(block);
    }
    CHECK(table[3] == 9 && table[15] == 225);
    puts("ok");
}
