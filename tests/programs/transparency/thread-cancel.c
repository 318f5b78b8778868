// build: -O2 -g -pthread -fexceptions
// Cancels threads blocked in read, spinning with asynchronous cancellation, and allocating
// with a request pending. Cleanup handlers must run, and malloc and free must not act as
// cancellation points. Prints "ok".
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

static sem_t ready;
static int ends[2];
static volatile int cleanups, allocations;

static void clean_up(void* block) {
    free(block);
    cleanups++;
}

static void block_in_read(void) {
    char byte;
    sem_post(&ready);
    CHECK(read(ends[0], &byte, 1) < 0);
}

static void spin(void) {
    sem_post(&ready);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (volatile unsigned i = 0;; i++) continue;
}

static void allocate(void) {
    pthread_cancel(pthread_self());
    sem_post(&ready);
    for (; allocations < 20000; allocations++) {
        void* volatile block = malloc(1 + allocations % 300);
        free(block);
    }
    pthread_testcancel();
}

static void* run(void* body) {
    pthread_cleanup_push(clean_up, malloc(32));
    (*(void (**)(void))body)();
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void) {
    void (*bodies[])(void) = {block_in_read, spin, allocate};
    CHECK(pipe(ends) == 0 && sem_init(&ready, 0, 0) == 0);
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        void* result;
        CHECK(pthread_create(&thread, NULL, run, &bodies[i]) == 0);
        sem_wait(&ready);
        usleep(2000);
        pthread_cancel(thread);
        CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    }
    CHECK(allocations == 20000);
    CHECK(cleanups == 3);
    puts("ok");
}
