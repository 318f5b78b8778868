/*
// build: -O2 -g -D_DEFAULT_SOURCE=1
 * Usage: pools malloc|mmap [wait]. Carves blocks from a pool, and tells Sonde. Prints whether it is
 * being recorded. With "wait" it prints a line, and reads one, before and after. */
#include <sonde.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { pool_size = 65536 };

/* At the start of the pool. */
static struct header {
    void* volatile name;
    size_t used;
}* volatile pool;
static void* volatile* volatile kept;
static void* volatile dropped;

static KEPT void* carve(size_t size) {
    void* block = (char*)pool + pool->used;
    pool->used += size;
    sonde_allocated(block, size);
    return memset(block, 0, size);
}

static KEPT void make_pool(int is_mapped) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    pool = (struct header*)(is_mapped ? mmap(NULL, pool_size, PROT_READ | PROT_WRITE, flags, -1, 0)
                                      : malloc(pool_size));
    pool->used = sizeof *pool;
}

static KEPT void name_pool(void) { pool->name = malloc(24); }
static KEPT void keep(void) { kept = (void**)carve(160); }
static KEPT void keep_through_carved(void) { kept[3] = malloc(1000); }
static KEPT void lose(void) {
    dropped = carve(320);
    dropped = NULL;
}
static KEPT void give_back(void) { sonde_freeing(carve(640)); }

/* A compiler may take a const pointer for a promise to read the block. */
void* fresh_block(void) {
    void* block = malloc(8);
    sonde_allocated(block, 8);
    return block;
}

static KEPT void compute(void) {
    long i;
    for (i = 0; i < 200000000; i++) __asm__ __volatile__("");
}

static int meet(void) {
    printf("%d\n", (int)getpid());
    fflush(stdout);
    return getchar();
}

int run(int argc, char** argv) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (argc > 2) meet();
    make_pool(strcmp(argv[1], "mmap") == 0);
    name_pool(), keep(), keep_through_carved();
    sonde_mark("losing");
    lose(), give_back();
    if (getenv("COMPUTE")) compute();
    sonde_mark("lost");
    printf("%d\n", sonde_is_recording());
    if (argc > 2) meet();
    if (!getenv("SCAN")) return 0;
    sonde_scan_leaks();
    abort();
}

#ifndef LIBRARY
int main(int argc, char** argv) { return run(argc, argv); }
#endif
