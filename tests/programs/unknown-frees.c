// build: -O0 -g
// Frees three blocks that it got behind malloc's back, and exits with 0 if glibc took them.
#include <stdlib.h>

void* __libc_malloc(size_t size);

int main(void) {
    void* known = malloc(1000);
    for (size_t size = 100; size <= 300; size += 100) {
        void* block = __libc_malloc(size);
        free(block);
        if (__libc_malloc(size) != block) return 1;
    }
    return known == NULL;
}
