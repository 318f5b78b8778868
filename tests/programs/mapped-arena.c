// build: -O2 -g
// Touches 100 MB that it maps itself, beside a heap of next to nothing, and stays for a moment.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void* volatile block;

int main(void) {
    const size_t size = 100000000;
    block = malloc(100);
    block = memset(mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, size);
    return usleep(700000);
}
