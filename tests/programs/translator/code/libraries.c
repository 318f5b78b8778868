// build: -O1
// plugin: -O1 -shared -fPIC -DPLUGIN -Wl,-z,lazy
// Libraries come and go at the same addresses, in several threads and namespaces, and are rebuilt
// under the same name.
#include "../checks.h"

#include <dlfcn.h>

#ifdef PLUGIN

static __thread long calls;
APART long version(void) { return 0x5eed0000; }
long entry(void) { return version() + calls++ + atoi(getenv("MISSING") ?: "0"); }

#else

static char* path;

static void use(void* library, long wanted) {
    CHECK(library);
    for (int i = 0; i < 50; i++) EQUAL(run(dlsym(library, "entry")), wanted + i);
    EQUAL(dlclose(library), 0);
}

static void* rebuild_and_use(void* name) {
    char* bytes = malloc(1 << 20);
    const size_t size = read_file(path, bytes, 1 << 20);
    int* version = memmem(bytes, size, &(int){0x5eed0000}, 4);
    for (int turn = 0; turn < 15; turn++) {
        *version = turn * 1000;
        write_file(name, bytes, size, 0700);
        use(dlopen(name, turn % 2 ? RTLD_NOW : RTLD_LAZY), turn * 1000);
    }
    return NULL;
}

int main(int count, char** words) {
    path = words[1];
    const pthread_t thread = start_thread(rebuild_and_use, "./first.so");
    rebuild_and_use("./second.so");
    join(thread);
    use(dlmopen(LM_ID_NEWLM, path, RTLD_LAZY), 0x5eed0000);
    puts("ok");
}

#endif
