// build: -O0 -g -ldl
// Keeps blocks from memory that it has taken with sbrk or, given a word, loads a second C library.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

static void **arena;

int main(int count, char **words) {
    if (count > 1) return dlmopen(LM_ID_NEWLM, words[1], RTLD_NOW) == NULL;
    free(malloc(1));
    arena = sbrk(4096);
    for (int i = 0; i < 10; ++i) arena[i] = malloc(100);
}
