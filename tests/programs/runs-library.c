// build: -O0 -g
// Usage: runs-library LIBRARY ARGUMENT... Loads a library, and calls its `run` as if that were main.
#include <dlfcn.h>

int main(int argc, char** argv) {
    int (*run)(int, char**) = dlsym(dlopen(argv[1], RTLD_LAZY), "run");
    return run(argc - 1, argv + 1);
}
