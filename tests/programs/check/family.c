// build: -O1 -g -w -pthread -fno-builtin -fno-optimize-sibling-calls
// Faults in other threads and processes.
#include "scenarios.h"

#include <spawn.h>

enum { THREADS = 8, TURNS = 3000 };
static pthread_barrier_t barrier;
static char* mailboxes[64];

static void run_threads(void* (*body)(void*)) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (long i = 0; i < THREADS; i++) threads[i] = start_thread(body, (void*)i);
    for (int i = 0; i < THREADS; i++) join(threads[i]);
}

static void* release(void* block) {
    free(block);  // @by_thread
    return NULL;
}

SCENARIO(freed_by_another_thread) {
    char* block = malloc(30);
    join(start_thread(release, block));
    READ(char, block + 1);  // <- Invalid read; 1 bytes inside a block of size 30 free'd; @by_thread
}

// Each block holds its own size, and is checked and freed by whichever thread takes it.
static void* trade(void* number) {
    unsigned seed = (long)number;
    pthread_barrier_wait(&barrier);
    for (int turn = 0; turn < TURNS; turn++) {
        const int size = 1 + rand_r(&seed) % 127;
        char* block = memset(malloc(size), size, size);
        block = __atomic_exchange_n(&mailboxes[rand_r(&seed) % 64], block, __ATOMIC_ACQ_REL);
        if (block) EQUAL(block[block[0] - 1], block[0]);
        free(block);
    }
    return NULL;
}

SCENARIO(blocks_traded_between_threads) { run_threads(trade); }

static void* overrun(void* unused) {
    pthread_barrier_wait(&barrier);
    for (int turn = 0; turn < TURNS; turn++) {
        char* block = malloc(17);
        WRITE(char, block + 17);  // @in_all
        free(block);
    }
    return NULL;
}

SCENARIO(one_fault_in_all_threads) {
    run_threads(overrun);  // <- at in_all; Invalid write of size 1; 0 bytes after a block of size 17
}

static void* free_all(void* unused) {
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < HIDE(64); i++) free(mailboxes[i]);  // @raced
    return NULL;
}

SCENARIO(racing_frees) {
    for (int i = 0; i < 64; i++) mailboxes[i] = malloc(19);
    run_threads(free_all);  // <- at raced; Invalid free()
    memset(mailboxes, 0, sizeof mailboxes);
}

SCENARIO(fork_inherits_the_heap) {
    char *live = malloc(21), *dead = malloc(22);  // @inherited
    free(dead);
    const pid_t child = fork();
    if (child == 0) {
        WRITE(char, live + 21);  // <- Invalid write; 0 bytes after a block of size 21; @inherited
        READ(char, dead);        // <- Invalid read; 0 bytes inside a block of size 22 free'd
        free(live);
        _exit(0);
    }
    ending_of(child);
    WRITE(char, live);
    free(live);
}

SCENARIO(after_exec) {
    READ(char, (char*)malloc(23) + 23);  // <- Invalid read; 0 bytes after a block of size 23
}

SCENARIO(spawns) {
    char *arguments[] = {own_path, "after_exec", NULL}, *environment[] = {NULL};
    pid_t child;
    EQUAL(posix_spawn(&child, own_path, NULL, NULL, arguments, environment), 0);
    ending_of(child);
}

SCENARIO(executes) {
    READ(char, (char*)malloc(24) + 24);  // <- Invalid read; 0 bytes after a block of size 24
    execl(own_path, own_path, "after_exec", NULL);
}

static void* allocate_for_ever(void* unused) {
    for (;;) free(HIDE(malloc(40))), sched_yield();
}

static void allocate_once(void) { free(HIDE(malloc(40))); }

SCENARIO(forks_and_exit_beside_busy_threads) {
    for (int i = 0; i < 2; i++) start_thread(allocate_for_ever, NULL);
    for (int turn = 0; turn < 5; turn++) EQUAL(in_child(allocate_once), 0);
}
