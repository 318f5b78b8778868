// build: -O2 -g
// Runs eight coroutines on adjacent malloc'd stacks, each allocating across its yields.
// Locals must survive all 1,600 round trips through swapcontext. Prints "ok".
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

enum { COUNT = 8, STEPS = 200, STACK_SIZE = 64 * 1024 };
static ucontext_t scheduler, contexts[COUNT];
static long totals[COUNT];

static void coroutine(int id) {
    long total = 0;
    for (int step = 0; step < STEPS; step++) {
        long* volatile value = malloc(sizeof(long));
        *value = id * step;
        CHECK(swapcontext(&contexts[id], &scheduler) == 0);
        total += *value;
        free(value);
    }
    totals[id] = total;
}

static void start(int id) {
    CHECK(getcontext(&contexts[id]) == 0);
    contexts[id].uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
    contexts[id].uc_link = &scheduler;
    makecontext(&contexts[id], (void (*)(void))coroutine, 1, id);
}

int main(void) {
    for (int id = 0; id < COUNT; id++) start(id);
    for (int step = 0; step <= STEPS; step++)
        for (int id = 0; id < COUNT; id++) CHECK(swapcontext(&scheduler, &contexts[id]) == 0);
    for (int id = 0; id < COUNT; id++) {
        CHECK(totals[id] == id * STEPS * (STEPS - 1) / 2);
        free(contexts[id].uc_stack.ss_sp);
    }
    puts("ok");
}
