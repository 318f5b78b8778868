// build: -O1
// Threads run the same code for the first time together, while their atomic instructions race.
#include "../checks.h"

enum { THREADS = 4, FUNCTIONS = 6000, SPACING = 8 };
static unsigned char* code;
static pthread_barrier_t ready;
static long added, swapped, guarded, bits;

static void* race(void* index) {
    pthread_barrier_wait(&ready);
    for (int i = 0; i < 5 * FUNCTIONS; i++) {
        const int which = ((long)index % 2 ? i : i * 7) % FUNCTIONS;
        EQUAL(run(code + which * SPACING), which);
        __atomic_fetch_add(&added, 1, __ATOMIC_RELAXED);
        for (long old = 0; !__atomic_compare_exchange_n(&swapped, &old, old + 1, 0, 0, 0);)
            continue;
        while (__atomic_fetch_or(&bits, 4, __ATOMIC_ACQUIRE) & 4) sched_yield();
        guarded++;
        __atomic_store_n(&bits, 0, __ATOMIC_RELEASE);
    }
    return NULL;
}

int main(void) {
    code = map(FUNCTIONS * SPACING, RW);
    for (int i = 0; i < FUNCTIONS; i++) write_return(code + i * SPACING, i);
    mprotect(code, FUNCTIONS * SPACING, RX);
    pthread_barrier_init(&ready, NULL, THREADS);
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++) threads[i] = start_thread(race, (void*)i);
    for (int i = 0; i < THREADS; i++) join(threads[i]);
    CHECK(added == 5 * FUNCTIONS * THREADS && swapped == added && guarded == added);
    puts("ok");
}
