// build: -O2 -g
// Replaces itself four times with execve, each time passing an empty environment.
// Every later image must keep the process id and see no variables at all. Prints "ok".
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

extern char** environ;

int main(int argc, char** argv) {
    int depth = argc == 3 ? atoi(argv[1]) : 0;
    void* volatile block = malloc(1000 + depth);
    free(block);
    if (depth > 0) {
        CHECK(atoi(argv[2]) == getpid());
        CHECK(environ[0] == NULL);
    }
    if (depth == 4) {
        puts("ok");
        return 0;
    }
    char next[16], pid[16];
    snprintf(next, sizeof next, "%d", depth + 1);
    snprintf(pid, sizeof pid, "%d", getpid());
    execve(argv[0], (char*[]){argv[0], next, pid, NULL}, (char*[]){NULL});
    err(1, "execve");
}
