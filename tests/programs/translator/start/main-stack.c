// build: -O1
// The main thread finds its stack's bounds as runtimes do, can use all of it, and gets more by
// raising the limit, as compilers do.
#include "../checks.h"

enum { MB = 1 << 20 };

APART static long descend(long kilobytes) {
    volatile char frame[1000];
    frame[0] = 1;
    return kilobytes ? descend(kilobytes - 1) + frame[0] : 0;
}

static void check_maps(const char* local) {
    static char maps[MB];
    read_file("/proc/self/maps", maps, sizeof maps);
    char* line = strstr(maps, "[stack]");
    CHECK(line);
    while (line[-1] != '\n') line--;
    const char *start, *end;
    char rights[5];
    EQUAL(sscanf(line, "%p-%p %4s", &start, &end, rights), 3);
    CHECK(start <= local && local < end && strcmp(rights, "rw-p") == 0);
}

int main(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    NEEDS(limit.rlim_max >= 64 * MB);
    limit.rlim_cur = 8 * MB;
    CHECK(setrlimit(RLIMIT_STACK, &limit) == 0);

    pthread_attr_t attributes;
    char* low;
    size_t size;
    EQUAL(pthread_getattr_np(pthread_self(), &attributes), 0);
    pthread_attr_getstack(&attributes, (void**)&low, &size);
    CHECK(size > 7 * MB && size <= 8 * MB && low < (char*)&size && (char*)&size < low + size);
    check_maps((char*)&size);
    EQUAL(descend(7000), 7000);

    limit.rlim_cur = 64 * MB;
    CHECK(setrlimit(RLIMIT_STACK, &limit) == 0);
    EQUAL(descend(50000), 50000);
    puts("ok");
}
