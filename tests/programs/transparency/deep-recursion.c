// build: -O2 -g
// Two functions call each other 50,000 frames deep, allocating every 1,000 frames.
// The depths summed on the way back must come to 1,250,025,000. Prints "ok".
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

static long odd(long depth);

__attribute__((noipa)) static long even(long depth) {
    void* volatile block = depth % 1000 == 0 ? malloc(64) : NULL;
    long sum = depth == 0 ? 0 : depth + odd(depth - 1);
    free(block);
    return sum;
}

__attribute__((noipa)) static long odd(long depth) {
    volatile long below = even(depth - 1);
    return depth + below;
}

int main(void) {
    CHECK(even(50000) == 1250025000);
    puts("ok");
}
