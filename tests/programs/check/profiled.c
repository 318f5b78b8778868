// build: -O0 -g -pthread
// A heap and some work of known shapes, for sonde-valgrind's Massif, Callgrind and Cachegrind.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

static void* wrapper(size_t size) { return malloc(size); }
static void* small(void) { return wrapper(2000); }
static void* large(void) { return wrapper(4000); }
static void* cache(void) { return malloc(504); }

static void make_heap(void) {
    void* blocks[10];
    for (int i = 0; i < 10; ++i) blocks[i] = malloc(1000);
    small();
    large();
    void* cached = cache();
    malloc(8);
    cached = realloc(cached, 1000);
    for (int i = 0; i < 10; ++i) free(blocks[i]);
    free(cached);
}

// The peak is a third of the way through.
static void churn(void) {
    for (int i = 0; i < 3000; ++i) free(malloc(i == 1000 ? 1000000 : 100 + i));
}

static void map_pages(void) {
    munmap(mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
           64 << 20);
}

static void spin(int turns) {
    for (volatile int i = 0; i < turns; ++i) continue;
}

static void first(void) { spin(1000); }
static void second(void) { spin(20000); }

static void* worker(void* unused) {
    spin(5000);
    return unused;
}

static void work(void) {
    first();
    CALLGRIND_DUMP_STATS_AT("after first");
    second();
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
}

static void work_in_child(void) {
    if (fork() == 0) {
        large();
        second();
        _exit(0);
    }
    wait(NULL);
}

int main(int argc, char** argv) {
    for (int i = 1; i < argc; ++i) {
        if (!strcmp(argv[i], "heap")) make_heap();
        if (!strcmp(argv[i], "churn")) churn();
        if (!strcmp(argv[i], "pages")) map_pages();
        if (!strcmp(argv[i], "work")) work();
        if (!strcmp(argv[i], "fork")) work_in_child();
    }
}
