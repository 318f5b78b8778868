// build: -O2
// A million frames, millions of tail calls, and a million calling contexts.
#include "../checks.h"

APART static long descend(long depth) {
    const volatile long result = depth ? descend(depth - 1) : 0;
    return result + 1;
}

static void* descend_far(void* depth) { return (void*)descend((long)depth); }

static long is_odd(long n);
static long (*volatile next)(long) = is_odd;
APART static long is_even(long n) { return n ? next(n - 1) : 1; }
APART static long is_odd(long n) { return n ? is_even(n - 1) : 0; }

static long right(int depth);
APART static long left(int depth) { return depth ? left(depth - 1) + right(depth - 1) + 1 : 1; }
APART static long right(int depth) { return depth ? right(depth - 1) + left(depth - 1) + 1 : 1; }

int main(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 20);
    pthread_t thread;
    EQUAL(pthread_create(&thread, &attributes, descend_far, (void*)1000000), 0);
    EQUAL(join(thread), 1000001);
    EQUAL(is_even(5000000), 1);
    EQUAL(left(19), (1 << 20) - 1);
    puts("ok");
}
