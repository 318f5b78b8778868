// build: -O0 -g -pthread
// Usage: page-calls [wait]. Maps and unmaps in many ways, and then reaches its peak in `last`. With
// "wait" it prints a line, and reads one, before and after.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { M = 1 << 20, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };
#define MAP(place, size, flags) (char*)mmap(place, size, PROT_READ | PROT_WRITE, ANONYMOUS | flags, -1, 0)

static void whole(void) { munmap(MAP(NULL, 9 * M, 0), 9 * M); }
static void rounded(void) { MAP(NULL, 4097, 0); }
static void trimmed(void) {
    char* start = MAP(NULL, 10 * M, 0);
    munmap(start, M);
    munmap(start + 4 * M, 2 * M);
    munmap(start + 9 * M, M - 100);
}
static char* covered(void) { return MAP(NULL, 8 * M, 0); }
static void covering(char* start) { MAP(start + M, 3 * M, MAP_FIXED); }
static char* before_remap(void) { return MAP(NULL, 4 * M, 0); }
static void grown(char* start) { mremap(start, 4 * M, 12 * M, MREMAP_MAYMOVE); }
static void shrunk(void) { mremap(MAP(NULL, 7 * M, 0), 7 * M, 2 * M, 0); }
static char* kept_after_failures(void) { return MAP(NULL, 2 * M, 0); }
static void failures(char* start) {
    if (MAP(NULL, 1ul << 60, 0) != MAP_FAILED || errno != ENOMEM) abort();
    if (munmap(start + 1, M) != -1 || errno != EINVAL) abort();
    if (mremap(start, M, 3 * M, 0) != MAP_FAILED || errno != ENOMEM) abort();
    if (mremap(start, M, 3 * M, MREMAP_FIXED, start) != MAP_FAILED || errno != EINVAL) abort();
}
static void by_break(void) { sbrk(5 * M), sbrk(-2 * M); }
static void by_malloc(void) { free(malloc(50 * M)), malloc(40 * M - 4096); }
static void* in_thread(void* unused) { return MAP(unused, 11 * M, 0); }
static void last(void) { munmap(MAP(NULL, 500 * M, MAP_NORESERVE), 500 * M); }

static void meet(void) {
    char byte;
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    read(STDIN_FILENO, &byte, 1);
}

int main(int argc, char** argv) {
    pthread_t thread;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    free(malloc(1));
    if (argc > 1) meet();
    whole(), rounded(), trimmed(), covering(covered()), grown(before_remap()), shrunk();
    failures(kept_after_failures()), by_break(), by_malloc();
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    last();
    if (argc > 1) meet();
}
