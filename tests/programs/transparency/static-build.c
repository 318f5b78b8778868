// build: -O2 -g -pthread -static
// A statically linked program with a thread, thread-local storage and heap use.
// It must have no dynamic loader and keep its threads' storage apart. Prints "ok".
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

static __thread volatile int local = 7;

static void* worker(void* text) {
    CHECK(local == 7);
    local = 9;
    return strdup(text);
}

int main(void) {
    CHECK(getauxval(AT_BASE) == 0);
    local = 8;
    pthread_t thread;
    void* copy;
    CHECK(pthread_create(&thread, NULL, worker, "statically linked") == 0);
    CHECK(pthread_join(thread, &copy) == 0);
    CHECK(strcmp(copy, "statically linked") == 0 && local == 8);
    free(copy);
    puts("ok");
}
