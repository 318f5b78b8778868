// build: -O1
// Threads queue signals to one another while they compute. Each gets all of its own, in order.
#include "../checks.h"

enum { THREADS = 4, EACH = 500 };
static pthread_t threads[THREADS];
static pthread_barrier_t ready;
static __thread volatile int received;

APART static long fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static void on_signal(int number, siginfo_t* info, void* context) {
    EQUAL(info->si_value.sival_int, received++);
}

static void* exchange(void* index) {
    threads[(long)index] = pthread_self();
    pthread_barrier_wait(&ready);
    for (int i = 0; i < EACH; i++) {
        EQUAL(pthread_sigqueue(threads[((long)index + 1) % THREADS], SIGRTMIN, (union sigval){i}),
              0);
        EQUAL(fibonacci(12), 144);
    }
    pthread_barrier_wait(&ready);
    sched_yield();
    EQUAL(received, EACH);
    return NULL;
}

int main(void) {
    handle(SIGRTMIN, on_signal, 0);
    pthread_barrier_init(&ready, NULL, THREADS);
    pthread_t started[THREADS];
    for (long i = 0; i < THREADS; i++) started[i] = start_thread(exchange, (void*)i);
    for (int i = 0; i < THREADS; i++) join(started[i]);
    puts("ok");
}
