// build: -O0 -g -pthread
// Fifty threads wait in epoll_wait, one is deep in recursion, and main answers each line of its
// input. A wait that is disturbed ends the program. Arguments: "vfork" adds a thread that cannot be
// stopped, "leave" ends the main thread, and "crash" writes through a bad pointer.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { WORKERS = 50 };
static pthread_barrier_t started;

static void await_work(int number, int limit, const char* queue) {
    struct epoll_event event;
    const int events = epoll_create1(0);
    pthread_barrier_wait(&started);
    epoll_wait(events, &event, 1, -1);  // <- waits
    abort();
}

static void* worker(void* number) {
    prctl(PR_SET_NAME, "worker");
    await_work((long)number, 42, "orders");
    return NULL;
}

static void descend(int depth) {
    volatile char buffer[200] = {0};
    if (depth > 0) descend(depth - 1);
    await_work(buffer[0], 7, "deep");
}

static void* diver(void* unused) {
    descend(5000);
    return unused;
}

static void* forker(void* unused) {
    if (vfork() == 0) pause();
    return unused;
}

static void store(int* slot, int value) { *slot = value; }  // <- crashes

static void answer(void) {
    printf("%d\n", getpid());
    fflush(stdout);
}

int main(int count, char** words) {
    const char* how = count > 1 ? words[1] : "";
    pthread_t thread;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pthread_barrier_init(&started, NULL, WORKERS + 2);
    for (long i = 0; i < WORKERS; i++) pthread_create(&thread, NULL, worker, (void*)i);
    pthread_create(&thread, NULL, diver, NULL);
    if (strcmp(how, "vfork") == 0) pthread_create(&thread, NULL, forker, NULL);
    pthread_barrier_wait(&started);
    answer();
    if (strcmp(how, "leave") == 0) pthread_exit(NULL);
    for (int byte; (byte = getchar()) != EOF;) {
        if (strcmp(how, "crash") == 0) store((int*)0x10, 99);
        if (byte == '\n') answer();
    }
}
