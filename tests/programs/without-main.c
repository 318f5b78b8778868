// build: -O2 -g -pthread
// The main thread exits. Another waits a little, fills 50 MB, and sleeps for half a second.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_t first;

__attribute__((noipa)) static void nap(void) {
    if (usleep(500000) != 0) abort();
}

static void* outlive(void* unused) {
    pthread_join(first, NULL);
    usleep(1100000);  // The recorder reads the maps again after a second.
    void* block = memset(malloc(50000000), 1, 50000000);
    nap();
    return unused ?: block;
}

int main(void) {
    first = pthread_self();
    pthread_create(&(pthread_t){0}, NULL, outlive, NULL);
    pthread_exit(NULL);
}
