// build: -O1
// variants: -static
// The vDSO's clocks agree with the kernel's while it updates them, in every thread and child.
#include "../checks.h"

#include <time.h>

static long nanoseconds(struct timespec time) { return time.tv_sec * 1000000000 + time.tv_nsec; }

static void* read_clocks(void* unused) {
    const clockid_t clocks[] = {CLOCK_MONOTONIC, CLOCK_MONOTONIC_COARSE, CLOCK_BOOTTIME,
                                CLOCK_MONOTONIC_RAW, CLOCK_THREAD_CPUTIME_ID};
    for (int i = 0; i < 20000; i++) {
        struct timespec before, kernel, after;
        const clockid_t clock = clocks[i % COUNT(clocks)];
        clock_gettime(clock, &before);
        syscall(SYS_clock_gettime, clock, &kernel);
        clock_gettime(clock, &after);
        CHECK(nanoseconds(before) <= nanoseconds(kernel) &&
              nanoseconds(kernel) <= nanoseconds(after));
    }
    struct timeval now;
    CHECK(gettimeofday(&now, NULL) == 0 && labs(now.tv_sec - time(NULL)) < 10);
    return NULL;
}

static void visit_processors(void) {
    cpu_set_t allowed, one;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    for (int cpu = 0; cpu < 8; cpu++) {
        if (!CPU_ISSET(cpu, &allowed)) continue;
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
        EQUAL(sched_getcpu(), cpu);
    }
    read_clocks(NULL);
}

int main(void) {
    const pthread_t thread = start_thread(read_clocks, NULL);
    EQUAL(in_child(visit_processors), 0);
    join(thread);
    puts("ok");
}
