// What the programs in this folder share. Each is run as `PROGRAM HABIT [mended]`.
#pragma once

#include <stdio.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

struct habit {
    const char* name;
    void (*round)(void);
};

static int mended;
static volatile unsigned long sink;

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

// Honest work, of about a nanosecond a step.
static NOINLINE void work(unsigned long steps) {
    unsigned long state = sink;
    for (unsigned long i = 0; i < steps; ++i) state = state * 6364136223846793005ul + (state >> 33);
    sink = state;
}

// Runs for a length of CPU time, so that a loaded machine gives as many samples as an idle one.
static int run_habit(const struct habit* habits, int argc, char** argv) {
    mended = argc > 2;
    for (; argc > 1 && habits->name; ++habits) {
        if (strcmp(habits->name, argv[1]) != 0) continue;
        while (cpu_seconds() < 0.25) habits->round();
        return 0;
    }
    fputs("no such habit\n", stderr);
    return 2;
}
