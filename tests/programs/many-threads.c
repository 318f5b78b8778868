// build: -O0 -g -pthread -D_GNU_SOURCE
// 300 threads are alive at once, and then 3,000 come and go. Each keeps 10 bytes in visit.
// Last, two named threads compute, "heavy" three times as long as "light", after main has left.
// -DONLY_COMPUTE leaves out all but those two.
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { TOGETHER = 300, IN_TURN = 3000 };
static pthread_barrier_t barrier;

static void* visit(void* waits) {
    void* block = malloc(10);
    if (waits) pthread_barrier_wait(&barrier);
    return block;
}

static void compute(const char* name, long milliseconds) {
    pthread_setname_np(pthread_self(), name);
    for (struct timespec used = {0}; used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds;) {
        for (volatile int i = 0; i < 500000; i++) continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
}

static void* light(void* unused) { return compute("light", 150), unused; }
static void* heavy(void* unused) { return compute("heavy", 450), unused; }

int main(void) {
    pthread_t threads[TOGETHER];
#ifndef ONLY_COMPUTE
    pthread_barrier_init(&barrier, NULL, TOGETHER);
    for (int i = 0; i < TOGETHER; i++) {
        if (pthread_create(&threads[i], NULL, visit, &barrier) != 0) return 1;
    }
    for (int i = 0; i < TOGETHER; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < IN_TURN; i++) {
        if (pthread_create(threads, NULL, visit, NULL) != 0) return 1;
        pthread_join(threads[0], NULL);
    }
#endif
    pthread_create(&threads[0], NULL, light, NULL);
    pthread_create(&threads[1], NULL, heavy, NULL);
    pthread_exit(NULL);
}
