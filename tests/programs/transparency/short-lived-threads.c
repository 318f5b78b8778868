// build: -O2 -g -pthread
// Starts 200 threads in waves of 8; each allocates once and exits at once.
// Every thread must see fresh thread-local storage and return its own value. Prints "ok".
#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

enum { WAVES = 25, WIDTH = 8 };
static __thread volatile int visits;

static void* square(void* arg) {
    CHECK(visits++ == 0);
    long* result = malloc(sizeof *result);
    *result = (intptr_t)arg * (intptr_t)arg;
    return result;
}

int main(void) {
    for (intptr_t wave = 0; wave < WAVES; wave++) {
        pthread_t threads[WIDTH];
        for (int i = 0; i < WIDTH; i++)
            CHECK(pthread_create(&threads[i], NULL, square, (void*)(wave + i)) == 0);
        for (int i = 0; i < WIDTH; i++) {
            void* result;
            CHECK(pthread_join(threads[i], &result) == 0);
            CHECK(*(long*)result == (wave + i) * (wave + i));
            free(result);
        }
    }
    puts("ok");
}
