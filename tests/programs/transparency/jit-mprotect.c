// build: -O2 -g
// Rewrites one generated function 100 times, flipping its page between writable and
// executable with mprotect. Every call must run the newest code. Prints "ok".
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

int main(void) {
    unsigned char* code = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    for (int k = 0; k < 100; k++) {
        CHECK(mprotect(code, 4096, PROT_READ | PROT_WRITE) == 0);
        // Odd rounds: imul $k, %edi, %eax. Even rounds: lea k(%rdi), %eax.
        memcpy(code, k % 2 ? "\x69\xc7" : "\x8d\x87", 2);
        memcpy(code + 2, &k, 4);
        code[6] = 0xc3;  // ret
        CHECK(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
        for (int x = 0; x < 100; x++) CHECK(((int (*)(int))code)(x) == (k % 2 ? x * k : x + k));
    }
    puts("ok");
}
