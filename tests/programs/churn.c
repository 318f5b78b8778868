// build: -O2 -g -pthread
// Usage: churn THREADS [realloc | mmap | callback | without-main]. Prints its process id. Every
// thread, the main one too, then does nothing but replace its blocks, and aborts if one has changed.
// Nothing is ever lost. SIGTERM makes it exit with 0 once every thread has done more work.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static const char* mode = "";
static volatile sig_atomic_t is_ending;
static void (*volatile destroy)(void*);

static void end(int number) { is_ending = number; }

static void* churn(void* seed) {
    const int resizes = strcmp(mode, "realloc") == 0, maps = strcmp(mode, "mmap") == 0;
    unsigned long random = (unsigned long)seed, *volatile blocks[64] = {0};
    for (long left = 1000; left > 0; left -= is_ending != 0) {
        random = random * 6364136223846793005 + 1442695040888963407;
        const size_t slot = random >> 58, size = 16 + (random >> 32) % 3000;
        unsigned long* block = blocks[slot];
        if (block && block[1] != ~(unsigned long)block) abort();
        if (maps && munmap(mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size)) abort();
        if (!resizes) destroy ? destroy(block) : free(block);
        blocks[slot] = block = resizes ? realloc(block, size) : malloc(size);
        block[1] = ~(unsigned long)block;
    }
    for (int slot = 0; slot < 64; slot++) free(blocks[slot]);
    return NULL;
}

int main(int argc, char** argv) {
    pthread_t threads[64];
    const long count = atol(argv[1]);
    if (argc > 2) mode = argv[2];
    if (strcmp(mode, "callback") == 0) destroy = free;
    signal(SIGTERM, end);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (long i = 1; i < count; i++) pthread_create(&threads[i], NULL, churn, (void*)i);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    if (strcmp(mode, "without-main") == 0) pthread_exit(NULL);
    churn(NULL);
    for (long i = 1; i < count; i++) pthread_join(threads[i], NULL);
}
