// build: -O2 -g -pthread -Wl,-z,now
// A thread with a PTHREAD_STACK_MIN stack fills 6 KiB of it and then allocates.
// The thread must start, and the allocator must fit in what is left. Prints "ok".
#include <err.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

static void* worker(void* arg) {
    volatile char ballast[6 * 1024];
    for (size_t i = 0; i < sizeof ballast; i++) ballast[i] = 1;
    for (int i = 0; i < 2000; i++) {
        void* volatile block = malloc(1 + i * 7);
        block = realloc(block, 2 + i * 9);
        free(block);
    }
    return ballast[0] == 1 && ballast[sizeof ballast - 1] == 1 ? arg : NULL;
}

int main(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    int token = 0;
    void* result;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&thread, &attributes, worker, &token) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == &token);
    puts("ok");
}
