// Three kinds of work: calls that take a nanosecond, calls that take ten, and a loop without any.
// An argument runs them in that many threads at once.
#include <pthread.h>
#include <stdlib.h>

#define APART __attribute__((noipa))

static volatile unsigned long sink;

static inline unsigned long mix(unsigned long x) { return x * 6364136223846793005 + (x >> 29); }

APART static unsigned long tiny(unsigned long x) { return x * 3 + 1; }

APART static unsigned long small(unsigned long x) {
    for (int i = 0; i < 8; i++) x = mix(x);
    return x;
}

APART static void tiny_calls(void) {
    unsigned long x = 0;
    for (long i = 0; i < 30000000; i++) x = tiny(x);
    sink = x;
}

APART static void small_calls(void) {
    unsigned long x = 1;
    for (long i = 0; i < 6000000; i++) x = small(x);
    sink = x;
}

APART static void no_calls(void) {
    unsigned long x = 1;
    for (long i = 0; i < 60000000; i++) x = mix(x);
    sink = x;
}

static void* work(void* unused) {
    tiny_calls();
    small_calls();
    no_calls();
    return unused;
}

int main(int count, char** arguments) {
    pthread_t threads[64];
    const int wanted = count > 1 ? atoi(arguments[1]) % 64 : 1;
    for (int i = 0; i < wanted; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < wanted; i++) pthread_join(threads[i], NULL);
}
