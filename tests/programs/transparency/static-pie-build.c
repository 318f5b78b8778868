// build: -O2 -g -fPIE -static-pie
// A static position-independent program, which relocates itself at start-up.
// Its pointer tables, auxiliary vector and program break must all work. Prints "ok".
#include <err.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

extern const ElfW(Ehdr) __ehdr_start;
extern char _start[];
static const char* words[] = {"pear", "fig", "quince", "apple"};

static int compare(const void* a, const void* b) {
    return strcmp(*(const char* const*)a, *(const char* const*)b);
}

int main(void) {
    CHECK(getauxval(AT_ENTRY) == (unsigned long)_start);
    CHECK(getauxval(AT_PHDR) == (unsigned long)&__ehdr_start + __ehdr_start.e_phoff);
    qsort(words, 4, sizeof *words, compare);
    char* volatile first = strdup(words[0]);
    CHECK(strcmp(first, "apple") == 0);
    free(first);
    char* grown = sbrk(1 << 20);
    CHECK(grown != (void*)-1);
    memset(grown, 1, 1 << 20);
    puts("ok");
}
