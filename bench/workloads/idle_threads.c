// Forty-nine threads wait, and main spins on the clock. For each line of input, it prints the
// longest time, in nanoseconds, for which it was kept from running since the line before.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;

static void* worker(void* unused) {
    pthread_mutex_lock(&lock);
    for (;;) pthread_cond_wait(&work, &lock);
    return unused;
}

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

// A stop counts as a voluntary switch. Losing the processor to another program does not.
static long stops(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

int main(void) {
    pthread_t thread;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (int i = 0; i < 49; i++) pthread_create(&thread, NULL, worker, NULL);
    fcntl(0, F_SETFL, O_NONBLOCK);
    for (long longest = 0, before = now(), earlier = before, seen = stops();;) {
        const long count = stops(), time = now();
        if (count != seen && time - earlier > longest) longest = time - earlier;
        seen = count, earlier = before, before = time;
        char byte;
        const ssize_t size = read(0, &byte, 1);
        if (size == 0) return 0;
        if (size < 0) continue;
        dprintf(1, "%ld\n", longest);
        longest = 0;
    }
}
