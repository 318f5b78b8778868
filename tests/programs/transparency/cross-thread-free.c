// build: -O2 -g -pthread
// Three producers push 5,000 blocks each on a lock-free stack; main frees them all,
// so addresses are reused across threads. Every block must arrive intact. Prints "ok".
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

enum { PRODUCERS = 3, BLOCKS = 5000 };
struct block {
    struct block* next;
    size_t length;
    unsigned char bytes[];
};
static _Atomic(struct block*) top;

static void* produce(void* arg) {
    for (int i = 0; i < BLOCKS; i++) {
        size_t length = 1 + i % 200;
        struct block* b = malloc(sizeof *b + length);
        b->length = length;
        memset(b->bytes, (int)length, length);
        do b->next = atomic_load(&top);
        while (!atomic_compare_exchange_weak(&top, &b->next, b));
    }
    return arg;
}

int main(void) {
    pthread_t threads[PRODUCERS];
    for (int i = 0; i < PRODUCERS; i++)
        CHECK(pthread_create(&threads[i], NULL, produce, NULL) == 0);
    for (int freed = 0; freed < PRODUCERS * BLOCKS; sched_yield()) {
        for (struct block *b = atomic_exchange(&top, NULL), *next; b; b = next, freed++) {
            CHECK(b->bytes[0] == b->length && b->bytes[b->length - 1] == b->length);
            next = b->next;
            free(b);
        }
    }
    for (int i = 0; i < PRODUCERS; i++) pthread_join(threads[i], NULL);
    puts("ok");
}
