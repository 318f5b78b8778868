// build: -O2 -g -pthread
// Calls that stay open in unusual ways: a coroutine that changes threads, and a ring of tail calls.
#include <pthread.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#include "burn.h"

#define APART __attribute__((noipa))

static ucontext_t scheduler, coroutine;
static volatile int sink;

APART static void take_turns(void) {
    for (int turn = 0; turn < 2; turn++) {
        burn(100);
        swapcontext(&coroutine, &scheduler);
    }
}

APART static void fibre(void) {
    take_turns();
    burn(1000);
    swapcontext(&coroutine, &scheduler);
    sink = 1;
}

APART static void* resume(void* unused) {
    swapcontext(&scheduler, &coroutine);
    usleep(50000);
    return unused;
}

static void step0(int left);

#define STEP(name, next)                \
    APART static void name(int left) {  \
        if (left == 0) return burn(10); \
        next(left - 1);                 \
    }

STEP(step10, step0)
STEP(step9, step10)
STEP(step8, step9)
STEP(step7, step8)
STEP(step6, step7)
STEP(step5, step6)
STEP(step4, step5)
STEP(step3, step4)
STEP(step2, step3)
STEP(step1, step2)
STEP(step0, step1)

int main(void) {
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
    makecontext(&coroutine, fibre, 0);
    resume(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, resume, NULL);
    pthread_join(thread, NULL);
    resume(NULL);
    step0(100000);
}
