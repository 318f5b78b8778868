// build: -O2 -g -D_GNU_SOURCE
// plugin: -O2 -g -shared -fPIC -DPLUGIN
// Loads and unloads 20 copies of a library, each with a different constant patched into its
// code, so that different instructions occupy the same address in turn.
// Each call must return the constant of the copy now loaded. Prints "ok".
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

#ifdef PLUGIN
int* make_version(void) {
    int* version = malloc(sizeof *version);
    __asm__("movl $0x5eed1e55, %0" : "=r"(*version));
    return version;
}
#else
static char image[1 << 18];

int main(int argc, char** argv) {
    CHECK(argc == 2);
    ssize_t size = read(open(argv[1], O_RDONLY), image, sizeof image);
    CHECK(size > 0 && size < (ssize_t)sizeof image);
    char* constant = memmem(image, size, &(int){0x5eed1e55}, sizeof(int));
    CHECK(constant != NULL);
    for (int version = 0; version < 20; version++) {
        memcpy(constant, &version, sizeof version);
        char path[] = P_tmpdir "/plugin-XXXXXX";
        int fd = mkstemp(path);
        CHECK(fd >= 0 && write(fd, image, size) == size && close(fd) == 0);
        void* library = dlopen(path, RTLD_NOW);
        unlink(path);
        CHECK(library != NULL);
        int* (*make_version)(void) = (int* (*)(void))dlsym(library, "make_version");
        for (int i = 0; i < 100; i++) {
            int* result = make_version();
            CHECK(*result == version);
            free(result);
        }
        CHECK(dlclose(library) == 0);
    }
    puts("ok");
}
#endif
