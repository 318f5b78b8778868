// build: -O1 -g -fno-inline -pthread
// Prints its process id, burns 1,000, and then ends as its argument says.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "burn.h"

static void fall(volatile int* nowhere) {
    *nowhere = 1;  // <- here
}

static void nap(long milliseconds) {
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

static void* sleep_for_ever(void* unused) {
    for (;;) pause();
    return unused;
}

static void stay_busy(void) {
    struct timespec used;
    for (used.tv_nsec = 0; used.tv_nsec < 150000000; burn(100000)) {
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
}

int main(int count, char** arguments) {
    const char* ending = arguments[count - 1];
    printf("%d\n", getpid());
    fflush(stdout);
    burn(1000);
    if (strcmp(ending, "crash") == 0) fall(NULL);
    if (strcmp(ending, "kill") == 0) raise(SIGKILL);
    if (strcmp(ending, "wait") == 0) sleep_for_ever(NULL);
    if (strcmp(ending, "naps") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, sleep_for_ever, NULL);
        nap(50);
        nap(200);
        stay_busy();
    }
    // The answer takes code that has not run before.
    for (char line[8]; strcmp(ending, "echo") == 0 && fgets(line, sizeof line, stdin) != NULL;) {
        printf("%ld\n", sysconf(_SC_PAGESIZE));
        fflush(stdout);
    }
}
