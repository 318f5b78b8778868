// build: -O2 -g -fno-optimize-sibling-calls
// Opens, calls and closes each library in its arguments, so that they take the same address.
// With -DPLUGIN=NAME -DSIZE=N it is such a library, whose function NAME has a frame of N bytes,
// computes, and keeps N bytes.
#include <dlfcn.h>
#include <stdlib.h>

#ifdef PLUGIN
__attribute__((noipa)) static void* PLUGIN(void) {
    volatile char frame[SIZE];
    for (int i = 0; i < 60000000; i++) frame[0]++;
    return malloc(SIZE);
}

void* entry(void) { return PLUGIN(); }
#else
int main(int argc, char** argv) {
    for (int i = 1; i < argc; i++) {
        void* library = dlopen(argv[i], RTLD_NOW);
        if (!library || !((void* (*)(void))dlsym(library, "entry"))() || dlclose(library)) return 1;
    }
}
#endif
