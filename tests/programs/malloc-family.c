// build: -O2 -g -fno-builtin -fno-optimize-sibling-calls -D_GNU_SOURCE -w
// Each by_NAME function uses one way to allocate. With an argument, every block is freed again.
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define WAY(name) __attribute__((noinline)) static void* by_##name(void)

WAY(malloc) { return malloc(101); }
WAY(empty_malloc) { return malloc(0); }
WAY(huge_malloc) { return malloc(50000000); }
WAY(calloc) { return calloc(3, 34); }
WAY(realloc_of_null) { return realloc(NULL, 103); }
WAY(growing_realloc) { return realloc(malloc(4), 300000); }
WAY(shrinking_realloc) { return realloc(malloc(1000), 10); }
WAY(realloc_to_nothing) { return realloc(malloc(104), 0); }
WAY(reallocarray) { return reallocarray(NULL, 5, 21); }
WAY(aligned_alloc) { return aligned_alloc(64, 128); }
WAY(memalign) { return memalign(256, 106); }
WAY(valloc) { return valloc(107); }
WAY(pvalloc) { return pvalloc(4096); }
WAY(strdup) { return strdup("eight..."); }

WAY(posix_memalign) {
    void* block;
    return posix_memalign(&block, 32, 108) == 0 ? block : NULL;
}

WAY(failed_realloc) {
    void* block = malloc(109);
    if (realloc(block, SIZE_MAX / 2) || reallocarray(block, SIZE_MAX, 2)) abort();
    return block;
}

WAY(failures) {
    void* block = NULL;
    if (malloc(SIZE_MAX / 2) || calloc(SIZE_MAX, 2) || posix_memalign(&block, 3, 8) == 0) abort();
    return block;
}

int main(int argc, char** argv) {
    void* blocks[] = {
        by_malloc(),          by_empty_malloc(),    by_huge_malloc(),       by_calloc(),
        by_realloc_of_null(), by_growing_realloc(), by_shrinking_realloc(), by_realloc_to_nothing(),
        by_reallocarray(),    by_aligned_alloc(),   by_memalign(),          by_valloc(),
        by_pvalloc(),         by_strdup(),          by_posix_memalign(),    by_failed_realloc(),
        by_failures(),
    };
    for (size_t i = 0; argc > 1 && i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
}
