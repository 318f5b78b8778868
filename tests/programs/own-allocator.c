// build: -O2 -g -fno-builtin
// Has malloc built in, as a program that links its allocator statically does.
#include <stddef.h>
#include <string.h>

static _Alignas(16) char arena[1 << 20];
static size_t used;

void* malloc(size_t size) {
    void* block = arena + used;
    used += (size + 15) & -16;
    return used <= sizeof arena ? block : NULL;
}

void* calloc(size_t count, size_t size) { return malloc(count * size); }
void free(void* block) {}

void* realloc(void* old, size_t size) {
    void* block = malloc(size);
    return old && block ? memmove(block, old, size) : block;
}

int main(void) { return !malloc(1000) || !strdup("text"); }
