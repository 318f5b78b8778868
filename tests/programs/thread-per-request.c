// build: -O1 -g -pthread
// The main thread works a little between short-lived threads, and prints how long it did in all.
#include <pthread.h>
#include <stdio.h>
#include <time.h>

static long long cpu_time(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void *serve(void *argument) { return argument; }

__attribute__((noinline)) static long long parse(void) {
    const long long start = cpu_time();
    while (cpu_time() - start < 150000) {
        for (volatile int i = 0; i < 5000; ++i) continue;
    }
    return cpu_time() - start;
}

int main(void) {
    long long total = 0;
    for (int request = 0; request < 3000; ++request) {
        total += parse();
        pthread_t thread;
        pthread_create(&thread, NULL, serve, NULL);
        pthread_join(thread, NULL);
    }
    printf("%lld\n", total);
}
