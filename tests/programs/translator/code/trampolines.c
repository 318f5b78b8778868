// build: -O1 -Wl,-z,execstack
// variants: -static
// Nested functions put changing code on the stack, and old JITs put theirs on the heap.
#include "../checks.h"

APART static void* capture(void* value) {
    long add_one(void) { return (long)value + 1; }
    long add_two(void) { return (long)value + 2; }
    return (void*)(run(add_one) + run(add_two));
}

APART static long capture_at(int depth) {
    volatile char frame[2000];
    frame[0] = 0;
    return (depth ? capture_at(depth - 1) : (long)capture((void*)5)) + frame[0];
}

int main(void) {
    for (int depth = 0; depth < 600; depth += 7) EQUAL(capture_at(depth), 13);
    EQUAL(join(start_thread(capture, (void*)6)), 15);
    for (int turn = 0; turn < 20; turn++) {
        unsigned char* code = (unsigned char*)(((long)sbrk(2 * PAGE) + PAGE) & -PAGE);
        write_return(code, turn);
        CHECK(mprotect(code, PAGE, RX) == 0);
        EQUAL(run(code), turn);
        sbrk(-2 * PAGE);
    }
    puts("ok");
}
