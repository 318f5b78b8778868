// build: -O1 -g -fno-builtin -Wno-free-nonheap-object -Wno-mismatched-new-delete
// Brings the allocator that a macro names, overruns one block, and frees one in the wrong way.
// Prints how often its own functions ran.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

static volatile int own_calls;

#if defined(WRAPPER)
extern "C" void* malloc(size_t size) {
    static void* (*volatile next)(size_t);
    if (next == nullptr) next = reinterpret_cast<void* (*)(size_t)>(dlsym(RTLD_NEXT, "malloc"));
    own_calls = own_calls + 1;
    return next(size);
}
#elif defined(BUMP)
alignas(16) static char arena[1 << 20];
static size_t used;
extern "C" [[gnu::noipa]] void* malloc(size_t size) {
    own_calls = own_calls + 1;
    return arena + (used += (size + 15) / 16 * 16) - (size + 15) / 16 * 16;
}
extern "C" [[gnu::noipa]] void free(void*) {}
extern "C" void* calloc(size_t count, size_t size) { return malloc(count * size); }
extern "C" void* realloc(void* old, size_t size) {
    return old != nullptr ? memmove(malloc(size), old, size) : malloc(size);
}
#elif defined(NEW_ONLY)
[[gnu::noipa]] void* operator new(size_t size) {
    own_calls = own_calls + 1;
    for (;; std::get_new_handler()()) {
        if (void* block = malloc(size)) return block;
    }
}
#elif defined(MIMALLOC)
extern "C" char* mi_strdup(const char*);
extern "C" void* mi_rezalloc(void*, size_t);
#endif

int main(int count, char**) {
    own_calls = 0;
    char* volatile block = static_cast<char*>(malloc(10));
    block[10] = 0;  // <- overrun
    free(block);
    int* volatile many = new int[4];
    delete[] many;
    many = new int[4];
    delete many;  // <- mismatch
#if defined(MIMALLOC)
    free(mi_strdup("of its own heap"));
#if defined(UNSERVED)
    free(mi_rezalloc(malloc(count), 100));
#endif
#endif
    printf("%d\n", own_calls + count - 1);
}
