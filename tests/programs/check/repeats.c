// build: -O0 -g -fno-builtin -pthread
// Makes errors that are alike, of which some are one error for the user.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TEN(x) x x x x x x x x x x

static volatile char sink;
static char *freed;

static void *in_thread(void *unused) {
    memcpy(freed, "0123456789abcdef", 16); // <- thread
    write(STDOUT_FILENO, freed, 1);        // <- call
    return unused;
}

int main(int count, char **words) {
    freed = strdup("a text that is freed");
    free(freed);
    if (count > 1) {
        TEN(TEN(TEN(free(words);)) free(words);)
        return 0;
    }
    TEN(sink = freed[1];)          // <- unrolled
    printf("%s.%s", freed, freed); // <- first
    printf("%s.", freed);          // <- second
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
}
