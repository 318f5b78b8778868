// Errors of several kinds in two threads and two processes, leaks, and a descriptor left open.
// With an argument it only crashes, in a way that makes no error.
// build: -O0 -g -w -pthread -fno-builtin
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;

static int* make_table(void) {
    return malloc(10 * sizeof(int));  // <- allocated
}

static inline __attribute__((always_inline)) void put(int* table, int at) {
    table[at] = at < 0 ? '<' : '&';  // <- overrun
}

static void fill(int* table) {
    for (int i = 0; i < 13; ++i) put(table, i);
}

static void* work(void* table) {
    sink = *(int*)table;  // <- stale
    return NULL;
}

static void lose(void) {
    void** holder = malloc(32);  // <- lost
    *holder = malloc(3200);
    holder = NULL;
}

static void wipe_stack(void) {
    volatile char bytes[4096];
    for (int i = 0; i < 4096; ++i) bytes[i] = 0;
}

int main(int count, char** arguments) {
    if (count > 1) abort();  // <- crash
    const pid_t child = fork();
    int* table = make_table();
    fill(table);
    free(table);  // <- freed
    if (child == 0) exit(0);
    waitpid(child, NULL, 0);

    pthread_t worker;
    pthread_create(&worker, NULL, work, table);
    pthread_join(worker, NULL);
    open("/dev/null", O_RDONLY);  // <- opened
    lose();
    wipe_stack();
    return 0;
}
