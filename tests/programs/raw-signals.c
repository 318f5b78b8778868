// build: -O1 -g
// Blocks every signal by a direct system call. Then it crashes, or works deep in its stack and runs
// the program that it is given, or with "unblock" lets the signals in.
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void set_mask(unsigned long mask) {
    syscall(SYS_rt_sigprocmask, 2 /* SIG_SETMASK */, &mask, NULL, sizeof mask);
}

static void work_until(clock_t end) {
    while (clock() < end) {
        for (volatile int i = 0; i < 100000; ++i) continue;
    }
}

int main(int argc, char** argv) {
    volatile char deep[200000];
    memset((char*)deep, 1, sizeof deep);
    if (argc > 1 && strcmp(argv[1], "unblock") == 0) return set_mask(0), 0;
    work_until(100000);
    set_mask(~0UL);
    if (argc == 1) *(volatile int*)0 = deep[0];
    work_until(130000);
    return execv(argv[1], argv + 1);
}
