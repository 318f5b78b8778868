// build: -O0 -g -pthread
// Runs 1,000 threads in turn, each of which computes for half a millisecond on any CPU.
#include <pthread.h>
#include <time.h>

static long own_nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void* compute(void* unused) {
    const long start = own_nanoseconds();
    while (own_nanoseconds() - start < 500000) {
        for (volatile int i = 0; i < 20000; i++) continue;
    }
    return unused;
}

int main(void) {
    for (int i = 0; i < 1000; i++) {
        pthread_t thread;
        pthread_create(&thread, 0, compute, 0);
        pthread_join(thread, 0);
    }
}
