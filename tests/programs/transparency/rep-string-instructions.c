// build: -O2 -g
// Runs rep movsb forwards, backwards, overlapping and with a zero count, then rep stosq and
// repne scasb. Memory and the final RSI, RDI and RCX must match the architecture. Prints "ok".
#include <err.h>
#include <stdio.h>
#include <string.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

enum { SIZE = 1 << 16 };
static _Alignas(8) char source[SIZE], target[SIZE];

static void copy_up(char* to, const char* from, size_t count) {
    char* end = to + count;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    CHECK(count == 0 && to == end);
}

int main(void) {
    for (int i = 0; i < SIZE; i++) source[i] = 1 + i % 101;
    copy_up(target, source, SIZE);
    CHECK(memcmp(target, source, SIZE) == 0);
    copy_up(NULL, NULL, 0);

    char *to = target + SIZE - 1, *from = target + SIZE - 2;
    size_t count = SIZE - 1;
    __asm__ volatile("std; rep movsb; cld" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    CHECK(to == target && memcmp(target + 1, source, SIZE - 1) == 0);

    memcpy(target, "abc", 3);
    copy_up(target + 3, target, SIZE - 3);
    for (int i = 0; i < SIZE; i++) CHECK(target[i] == "abc"[i % 3]);

    to = target + 1000, count = 10;
    __asm__ volatile("rep stosq" : "+D"(to), "+c"(count) : "a"(0L) : "memory");
    CHECK(to == target + 1080 && target[1079] == 0 && target[1080] != 0);
    to = target, count = SIZE;
    __asm__ volatile("repne scasb" : "+D"(to), "+c"(count) : "a"(0) : "memory", "cc");
    CHECK(to == target + 1001 && count == SIZE - 1001);
    puts("ok");
}
