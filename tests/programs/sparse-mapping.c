// build: -O0 -g
// Keeps 500 bytes through the one page that it touches in a mapping of 64 TiB.
#include <stdlib.h>
#include <sys/mman.h>

int main(void) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void** slots = mmap(NULL, 1ul << 46, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (slots == MAP_FAILED) return 1;
    slots[(1ul << 43) - 1] = malloc(500);
}
