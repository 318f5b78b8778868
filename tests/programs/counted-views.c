// build: -O1 -g -pthread
// Has something for each view of a counted recording. loop(n) runs exactly 2n + 1 instructions, and
// takes n - 1 of its n jumps. With an argument, it does one thing that there is advice about.
#include <pthread.h>
#include <sonde.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#ifndef DEAR
#define DEAR 100000
#endif

void loop(long n);
__asm__(
    ".pushsection .text\n.globl loop\n.type loop, @function\nloop:\n.cfi_startproc\n"
    "1: sub $1, %rdi\njnz 1b\nret\n.cfi_endproc\n.size loop, . - loop\n.popsection");

enum { SIDE = 1024 };
static volatile int matrix[SIDE][SIDE];
static volatile unsigned sink;

static inline __attribute__((always_inline)) unsigned mix(unsigned value) {
    return (value ^ value >> 15) * 2654435761u;  // <- mix
}

KEPT static void cheap(void) {
    for (int i = 0; i < 50; i++) loop(2);  // <- cheap
}

KEPT static void dear(void) {
    loop(DEAR);  // <- dear
    sink = 0;
}

KEPT static void scramble(int rounds) {
    for (int i = 0; i < rounds; i++) sink = mix(sink) + i;  // <- scramble
}

KEPT static void descend(int depth) {
    if (depth > 0) descend(depth - 1);  // <- descend
    loop(10);
}

KEPT static void nap(int milliseconds) {
    usleep(1000 * milliseconds);
    sink = 0;
}

KEPT static void* worker(void* unused) {
    loop(500);
    return unused;
}

KEPT static void by_columns(int columns) {
    for (int column = 0; column < columns; column++) {
        for (int row = 0; row < SIDE; row++) matrix[row][column];  // <- columns
    }
}

KEPT static int sum_columns(void) {
    int sum = 0;
    for (int column = 0; column < 2 * SIDE; column++) {
        for (int row = 0; row < SIDE; row++) sum += matrix[row][column % SIDE];  // <- stride
    }
    return sum;
}

KEPT static void toss(void) {
    unsigned long state = 1;
    for (int i = 0; i < 1000000; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        if (state >> 63) sink = 1;  // <- toss
    }
}

KEPT static void tick(void) { sink = 1; }  // <- tick

int main(int argc, char** argv) {
    if (argc > 1) {
        if (strcmp(argv[1], "stride") == 0) return sum_columns();
        if (strcmp(argv[1], "toss") == 0) toss();
        for (int i = strcmp(argv[1], "tick") == 0 ? 2000000 : 0; i > 0; i--) tick();
        return 0;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    sonde_mark("ready");
    cheap();
    sonde_mark("halfway");
    dear();
    scramble(40000);
    descend(4);
    by_columns(20);
    for (int i = 0; i < 100; i++) sink = rand();  // <- library
    nap(10);
    nap(40);
}
