// build: -O2 -g -D_GNU_SOURCE
// Calls the clock functions that libc routes through the vDSO, against the raw system call.
// Time must never run backwards and the vDSO must be mapped. Prints "ok".
#include <elf.h>
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

static long nanoseconds(struct timespec t) { return t.tv_sec * 1000000000L + t.tv_nsec; }

int main(void) {
    long last = 0;
    for (int i = 0; i < 20000; i++) {
        struct timespec now;
        if (i % 100 == 0)
            CHECK(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now) == 0);
        else
            CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
        CHECK(nanoseconds(now) >= last);
        last = nanoseconds(now);
    }
    time_t coarse = time(NULL);
    struct timeval fine;
    CHECK(gettimeofday(&fine, NULL) == 0 && fine.tv_sec >= coarse);
    unsigned cpu, node;
    CHECK(getcpu(&cpu, &node) == 0);
    const char* vdso = (const char*)getauxval(AT_SYSINFO_EHDR);
    CHECK(vdso != NULL && memcmp(vdso, ELFMAG, SELFMAG) == 0);
    puts("ok");
}
