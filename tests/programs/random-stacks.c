// build: -O2 -g -pthread -rdynamic -fno-optimize-sibling-calls -D_GNU_SOURCE
// Three threads wander through frames of every shape, by a fixed seed, and allocate as they go. For
// each block it prints the step_ functions that backtrace() sees, outermost first, and the size.
#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STEP __attribute__((noinline)) void

static __thread unsigned seed;
static __thread int depth;
static __thread void* volatile block;

static void wander(void);

STEP step_allocate(void) {
    const int size = 1 + rand_r(&seed) % 1000;
    block = malloc(size);
    free(block);

    void* addresses[256];
    char line[2048] = "";
    for (int i = backtrace(addresses, 256) - 1; i >= 0; i--) {
        Dl_info place;
        if (!dladdr((char*)addresses[i] - 1, &place) || !place.dli_sname) continue;
        if (strncmp(place.dli_sname, "step_", 5) == 0) strcat(strcat(line, place.dli_sname), " ");
    }
    printf("%s%d\n", line, size);
}

STEP step_left(void) { wander(), block = (void*)1; }
STEP step_right(void) { wander(), block = (void*)2; }

STEP step_large(void) {
    char buffer[20000];
    block = buffer;
    wander();
}

STEP step_alloca(void) {
    block = alloca(16 * (1 + rand_r(&seed) % 4));
    wander();
}

STEP step_realigned(void) {
    _Alignas(256) char buffer[256];
    block = buffer;
    block = alloca(16 * (1 + rand_r(&seed) % 4));
    wander();
}

static int compare(const void* left, const void* right) { return wander(), left != right; }
STEP step_callback(void) { qsort((int[]){1, 2}, 2, sizeof(int), compare); }

STEP step_handler(int number) { wander(), block = &number; }
STEP step_signal(void) { raise(SIGUSR1); }

STEP step_jump(jmp_buf target) { wander(), longjmp(target, 1); }
STEP step_land(void) {
    jmp_buf target;
    if (setjmp(target) == 0) step_jump(target);
}

static void wander(void) {
    static void (*const steps[])(void) = {step_left,      step_right,    step_large,  step_alloca,
                                          step_realigned, step_callback, step_signal, step_land};
    depth++;
    for (int calls = 1 + rand_r(&seed) % 2; calls > 0; calls--) {
        const int goes_on = depth < 16 && rand_r(&seed) % 4 != 0;
        (goes_on ? steps[rand_r(&seed) % 8] : step_allocate)();
    }
    depth--;
}

static void* run(void* own_seed) {
    seed = (size_t)own_seed;
    for (int i = 0; i < 150; i++) wander();
    return NULL;
}

int main(void) {
    // Whatever backtrace and printf allocate for themselves, they do here.
    backtrace((void*[1]){0}, 1);
    setvbuf(stdout, malloc(65536), _IOFBF, 65536);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = step_handler, .sa_flags = SA_NODEFER}, NULL);
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++) pthread_create(&threads[i], NULL, run, (void*)(i + 2));
    run((void*)1);
    for (size_t i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}
