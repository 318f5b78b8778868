// build: -O1 -g
// Does the same work in each of ROUNDS rounds of about 5 ms, and prints its process id first.
// Usage: steady-work ROUNDS | wait | branch
// `wait` works on until its input ends. `branch` allocates from 32,768 different stacks.
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static void* volatile sink;
static void** volatile list;

APART static void spin(void) {
    const clock_t end = clock() + CLOCKS_PER_SEC / 200;
    while (clock() < end) {
        for (volatile int i = 0; i < 100000; i++) {
        }
    }
}

APART static void churn(void) {
    for (int i = 0; i < 10; i++) free(sink = malloc(100));
}

APART static void keep(void) {
    void** block = malloc(1000);  // <- keep
    *block = list;
    list = block;
}

APART static void lose(void) {
    sink = malloc(40);
    sink = NULL;
}

APART static void swell(int rounds) { free(sink = malloc(100000 * (size_t)rounds)); }

APART static void branch(int depth) {
    if (depth == 0) return free(sink = malloc(8));
    branch(depth - 1);
    branch(depth - 1);
    sink = NULL;
}

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    printf("%d\n", getpid());
    fflush(stdout);
    if (strcmp(argv[1], "branch") == 0) branch(15);
    const int waits = strcmp(argv[1], "wait") == 0;
    const int rounds = atoi(argv[1]);
    for (int i = 0; waits ? poll(&(struct pollfd){0, POLLIN, 0}, 1, 10) == 0 : i < rounds; i++) {
        spin();
        churn();
        keep();
        lose();
        if (!waits && i == rounds / 2) swell(rounds);
    }
    return 0;
}
