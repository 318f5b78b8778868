// build: -O0 -g -pthread
// Locks all its memory, present and future, then keeps 3 MiB in a thread. Exits with 2 if it may not
// lock, and with 1 if malloc fails.
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <malloc.h>

static void* in_thread(void* unused) { return unused ? unused : malloc(3 << 20); }

int main(void) {
    pthread_t thread;
    pthread_attr_t small;
    void* block = NULL;
    mallopt(M_ARENA_MAX, 1);
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0) return 2;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    if (pthread_create(&thread, &small, in_thread, NULL) == 0) pthread_join(thread, &block);
    return block == NULL;
}
