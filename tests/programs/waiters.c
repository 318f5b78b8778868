// build: -O2 -g -pthread
// Usage: waiters [SLEEPERS]. Threads wait for a lock, for input and for time to pass. It prints a
// line. After each line of input it starts one more thread and prints again. Half a second after the
// end of the input, it exits.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int ends[2];

// Each fails if its wait ends.
__attribute__((noipa)) static void for_lock(void) { pthread_mutex_lock(&mutex), abort(); }
__attribute__((noipa)) static void for_input(void) { (void)!read(ends[0], &(char){0}, 1), abort(); }
__attribute__((noipa)) static void for_time(void) { sleep(600), abort(); }
__attribute__((noipa)) static void latecomer(void) { sleep(600), abort(); }

static void* run_waiter(void* wait) { return ((void (*)(void))wait)(), NULL; }

static void start(void (*wait)(void)) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_waiter, wait) != 0) abort();
}

int main(int argc, char** argv) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (pipe(ends) != 0) return 1;
    pthread_mutex_lock(&mutex);
    for (int i = argc > 1 ? atoi(argv[1]) : 1; i > 0; i--) start(for_time);
    start(for_lock);
    start(for_input);
    while (dprintf(STDOUT_FILENO, "%d\n", getpid()), getchar() != EOF) start(latecomer);
    return usleep(500000);
}
