// build: -O2 -g -fno-builtin -D_GNU_SOURCE
// Calls the whole C allocator interface, including zero sizes, bad alignments and requests
// too large to satisfy. Results and errno must match glibc's. Prints "ok".
#include <err.h>
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Reports every difference, not only the first.
#define CHECK(c) ((c) ? (void)0 : (warnx("line %d: %s", __LINE__, #c), (void)failures++))
#define OUT_OF_MEMORY(call) (errno = 0, (call) == NULL && errno == ENOMEM)

static int failures;
static volatile size_t huge = SIZE_MAX / 4;

static int usable(void* block, size_t alignment, size_t size) {
    int good = block && (uintptr_t)block % alignment == 0 && malloc_usable_size(block) >= size;
    if (good) memset(block, 1, malloc_usable_size(block));
    free(block);
    return good;
}

int main(void) {
    void *a = malloc(0), *b = malloc(0);
    CHECK(a && b && a != b);
    free(a), free(b), free(NULL);
    CHECK(malloc_usable_size(NULL) == 0);
    CHECK(usable(malloc(13), 16, 13) && usable(realloc(NULL, 0), 16, 0));
    CHECK(realloc(malloc(10), 0) == NULL);

    char* volatile text = calloc(100, 3);
    CHECK(text[0] == 0 && text[299] == 0);
    strcpy(text, "kept");
    text = realloc(text, 1 << 22);
    text = reallocarray(text, 5, 1);
    CHECK(OUT_OF_MEMORY(realloc(text, huge)));
    CHECK(OUT_OF_MEMORY(reallocarray(text, huge, 16)));
    CHECK(strcmp(text, "kept") == 0);
    free(text);
    CHECK(OUT_OF_MEMORY(malloc(huge)));
    CHECK(OUT_OF_MEMORY(calloc(huge, 16)));

    for (size_t alignment = 8; alignment <= 1 << 20; alignment *= 2) {
        CHECK(posix_memalign(&a, alignment, 100) == 0 && usable(a, alignment, 100));
        CHECK(usable(aligned_alloc(alignment, 2 * alignment), alignment, 2 * alignment));
        CHECK(usable(memalign(alignment, 7), alignment, 7));
    }
    CHECK(posix_memalign(&a, 24, 100) == EINVAL);
    CHECK(posix_memalign(&a, 64, huge) == ENOMEM);
    CHECK(usable(valloc(10), 4096, 10));
    CHECK(usable(pvalloc(10), 4096, 4096));
    if (failures == 0) puts("ok");
    return failures != 0;
}
