// build: -O0 -g -w
// Calls the extended functions of the allocator that JEMALLOC, TCMALLOC or MIMALLOC names. Each by_
// function makes one block of 256 bytes and keeps it, then makes another and frees it.
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define WAY(name, make, release)                       \
    __attribute__((constructor)) void by_##name(void) { \
        void* block;                                    \
        for (int i = 0; i < 2; i++) block = make;       \
        release;                                        \
    }
#define INTO(call) (call, block)

static char* text(void) {
    static char letters[256];
    return memset(letters, 'x', 255);
}
static void* small(void) { return malloc(250); }

#ifdef JEMALLOC
void *mallocx(), *rallocx();
size_t xallocx(), sallocx();
WAY(mallocx, mallocx(256ul, 0), dallocx(block, 0))
WAY(aligned_mallocx, mallocx(256ul, 7), sdallocx(block, 256ul, 7))
WAY(rallocx, rallocx(small(), 256ul, 0), free(block))
WAY(xallocx, INTO((block = small(), xallocx(block, 256ul, 0ul, 0))), free(block))
WAY(failed_xallocx, INTO((block = malloc(256), xallocx(block, 1ul << 20, 0ul, 0))), free(block))
int main(void) { return sallocx(small(), 0) != 256; }
#endif

#ifdef TCMALLOC
void *tc_malloc(), *tc_calloc(), *tc_realloc(), *tc_memalign(), *tc_valloc(), *tc_new(), *tc_newarray();
size_t tc_malloc_size();
WAY(tc_malloc, tc_malloc(256ul), tc_free(block))
WAY(tc_calloc, tc_calloc(4ul, 64ul), tc_free_sized(block, 256ul))
WAY(tc_realloc, tc_realloc(small(), 256ul), tc_cfree(block))
WAY(tc_memalign, tc_memalign(64ul, 256ul), free(block))
WAY(tc_posix_memalign, INTO(tc_posix_memalign(&block, 64ul, 256ul)), tc_free(block))
WAY(tc_valloc, tc_valloc(256ul), tc_free(block))
WAY(tc_new, tc_new(256ul), tc_delete(block))
WAY(tc_newarray, tc_newarray(256ul), tc_deletearray_sized(block, 256ul))
void *tc_new_aligned();
WAY(tc_new_aligned, tc_new_aligned(256ul, 64ul), tc_delete_aligned(block, 64ul))
WAY(tc_delete_nothrow, tc_new(256ul), tc_delete_nothrow(block, text()))
int main(void) { return tc_malloc_size(small()) != 256; }
#endif

#ifdef MIMALLOC
void *mi_malloc(), *mi_zalloc(), *mi_calloc(), *mi_mallocn(), *mi_malloc_small(), *mi_malloc_aligned();
void *mi_realloc(), *mi_reallocn(), *mi_recalloc(), *mi_expand(), *mi_strdup(), *mi_new(), *mi_new_n();
void *mi_reallocf(), *mi_rezalloc_aligned(), *mi_new_realloc(), *mi_zalloc_aligned_at(), *mi_valloc();
size_t mi_usable_size();
WAY(mi_malloc, mi_malloc(256ul), mi_free(block))
WAY(mi_zalloc, mi_zalloc(256ul), mi_free_size(block, 256ul))
WAY(mi_calloc, mi_calloc(4ul, 64ul), free(block))
WAY(mi_mallocn, mi_mallocn(4ul, 64ul), mi_free(block))
WAY(mi_malloc_small, mi_malloc_small(256ul), mi_free(block))
WAY(mi_malloc_aligned, mi_malloc_aligned(256ul, 64ul), mi_free_aligned(block, 64ul))
WAY(mi_posix_memalign, INTO(mi_posix_memalign(&block, 64ul, 256ul)), mi_free(block))
WAY(mi_realloc, mi_realloc(small(), 256ul), mi_free(block))
WAY(mi_reallocn, mi_reallocn(small(), 4ul, 64ul), mi_free(block))
WAY(mi_recalloc, mi_recalloc(small(), 4ul, 64ul), mi_free(block))
WAY(mi_expand, mi_expand(small(), 256ul), mi_free(block))
WAY(mi_strdup, mi_strdup(text()), mi_free(block))
WAY(strdup, strdup(text()), free(block))
WAY(mi_new, mi_new(256ul), mi_free(block))
WAY(mi_new_n, mi_new_n(4ul, 64ul), mi_free(block))
WAY(mi_cfree, mi_malloc(256ul), mi_cfree(block))
WAY(mi_reallocf, mi_reallocf(small(), 256ul), mi_free(block))
WAY(mi_rezalloc_aligned, mi_rezalloc_aligned(small(), 256ul, 64ul), mi_free(block))
WAY(mi_new_realloc, mi_new_realloc(small(), 256ul), mi_free(block))
WAY(mi_zalloc_aligned_at, mi_zalloc_aligned_at(256ul, 64ul, 0ul), mi_free(block))
WAY(mi_valloc, mi_valloc(256ul), mi_free(block))
int main(void) { return mi_usable_size(small()) != 256; }
#endif
