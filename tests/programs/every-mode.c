// build: -O1 -g -pthread
// Has something for each of Sonde's modes to find, and needs nothing but the C library.
// Usage: every-mode work|child|overrun|crash|serve|deadlock|surroundings
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char** environ;
static void* volatile kept;
static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both;

__attribute__((noipa)) static void spin(void) {
    for (volatile int i = 0; i < 200000; i++) {  // <- spin
    }
}

__attribute__((noipa)) static void* churn(void* unused) {
    for (int i = 0; i < 500; i++) {
        void* volatile block = malloc(64);
        spin();
        free(block);
    }
    return unused;
}

__attribute__((noipa)) static void* lose(void* unused) {
    for (int i = 0; i < 10; i++) kept = malloc(100);
    kept = NULL;
    return unused;
}

__attribute__((noipa)) static void keep(void) { kept = malloc(4321); }

__attribute__((noipa)) static void map_pages(void) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    memset(mmap(NULL, 1 << 30, PROT_WRITE, flags, -1, 0), 1, 1 << 20);
}

__attribute__((noipa)) static void nap(void) { nanosleep(&(struct timespec){0, 300000000}, NULL); }

static void in_thread(void* (*function)(void*)) {
    pthread_t thread;
    pthread_create(&thread, NULL, function, NULL);
    pthread_join(thread, NULL);
}

__attribute__((noipa)) static void overrun(void) {
    volatile char* block = malloc(10);
    block[10] = 1;  // <- overrun
    if (block[3] == 1) spin();  // <- uninitialised
    free((void*)block);
}

__attribute__((noipa)) static void crash(volatile int* nowhere) { *nowhere = 1; }

__attribute__((noipa)) static void* cross(void* first) {
    pthread_mutex_lock(&locks[first != NULL]);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(&locks[first == NULL]);
    return NULL;
}

int main(int argc, char** argv) {
    const char* mode = argv[1];
    pthread_t thread;
    if (strcmp(mode, "work") == 0) {
        in_thread(churn);
        churn(NULL);
        in_thread(lose);
        keep();
        map_pages();
        nap();
        puts("done");
    } else if (strcmp(mode, "child") == 0) {
        if (fork() == 0) execl(argv[0], argv[0], "work", NULL);
        wait(NULL);
    } else if (strcmp(mode, "overrun") == 0) {
        overrun();
        in_thread(lose);
    } else if (strcmp(mode, "crash") == 0) {
        crash(NULL);
    } else if (strcmp(mode, "serve") == 0) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        puts("ready");
        fflush(stdout);
        for (alarm(120);; usleep(100)) {
            spin();
            lose(NULL);
        }
    } else if (strcmp(mode, "deadlock") == 0) {
        alarm(120);
        pthread_barrier_init(&both, NULL, 2);
        pthread_create(&thread, NULL, cross, &thread);
        cross(NULL);
    } else if (strcmp(mode, "surroundings") == 0) {
        for (char** variable = environ; *variable != NULL; variable++) puts(*variable);
        puts("--");
        FILE* maps = fopen("/proc/self/maps", "r");
        for (int letter; (letter = getc(maps)) != EOF;) putchar(letter);
    }
    return 0;
}
