// build: -O0 -g -pthread
// Runs 1,000 threads in turn, each of which computes for about half a millisecond.
#include <pthread.h>

static void* compute(void* unused) {
    for (volatile int i = 0; i < 400000; i++) continue;
    return unused;
}

int main(void) {
    for (int i = 0; i < 1000; i++) {
        pthread_t thread;
        pthread_create(&thread, 0, compute, 0);
        pthread_join(thread, 0);
    }
}
