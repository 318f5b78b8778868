// build: -O2 -g -mavx2 -lm
// Usage: waits CALL. Prints its process id, then waits in that call for 0.2 s at a time, printing a
// line after each. It exits with a complaint if a wait fails or ends early, or if its vector
// registers, errno, rounding mode or signal mask change. It allocates 100 bytes between waits.
#define _GNU_SOURCE
#include <errno.h>
#include <fenv.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define EACH(step) ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" step "\n.endr\n"
#define CHECK(condition) ((condition) ? 0 : (printf("failed: %s\n", #condition), exit(1), 0))

static void* volatile last;
static unsigned char before[512], after[512];

static long call_with_vectors(const long* call) {
    register long fourth __asm__("r10") = call[4], fifth __asm__("r8") = call[5];
    register long sixth __asm__("r9") = call[6];
    long result = call[0];
    __asm__ volatile(EACH("vmovdqu \\n*32(%[before]), %%ymm\\n") "syscall\n"
                     EACH("vmovdqu %%ymm\\n, \\n*32(%[after])") "vzeroupper"
                     : "+a"(result)
                     : "D"(call[1]), "S"(call[2]), "d"(call[3]), "r"(fourth), "r"(fifth), "r"(sixth),
                       [before] "r"(before), [after] "r"(after)
                     : "rcx", "r11", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6",
                       "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
    return result;
}

static long milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

__attribute__((noipa)) static void between_waits(void) { last = malloc(100); }

int main(int argc, char** argv) {
    static struct epoll_event event;
    static struct timespec span;
    static sigset_t blocked, none, mask;
    static int word, ends[2];
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 200000}, sizeof(struct timeval));
    const long poller = epoll_create1(0);
    const struct {
        const char* name;
        long result, call[7];
    } ways[] = {
        {"nanosleep", 0, {SYS_nanosleep, (long)&span}},
        {"poll", 0, {SYS_poll, 0, 0, 200}},
        {"ppoll", 0, {SYS_ppoll, 0, 0, (long)&span, (long)&none, 8}},
        {"futex", -ETIMEDOUT, {SYS_futex, (long)&word, FUTEX_WAIT, 0, (long)&span}},
        {"epoll_wait", 0, {SYS_epoll_wait, poller, (long)&event, 1, 200}},
        {"epoll_pwait", 0, {SYS_epoll_pwait, poller, (long)&event, 1, 200, (long)&none, 8}},
        {"sigtimedwait", -EAGAIN, {SYS_rt_sigtimedwait, (long)&blocked, 0, (long)&span, 8}},
        {"recvfrom", -EAGAIN, {SYS_recvfrom, ends[0], (long)&word, 1}},
    }, *way = ways;
    while (argc > 1 && strcmp(way->name, argv[1]) != 0) way++;
    for (size_t i = 0; i < sizeof before; i++) before[i] = i * 7 + i / 256 + 1;
    fesetround(FE_UPWARD);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (;;) {
        dprintf(STDOUT_FILENO, "%d\n", getpid());
        span = (struct timespec){0, 200000000};
        const long start = milliseconds();
        errno = EDOM;
        CHECK(call_with_vectors(way->call) == way->result);
        CHECK(errno == EDOM);
        CHECK(milliseconds() - start >= 190);
        CHECK(memcmp(before, after, sizeof before) == 0);
        CHECK(fegetround() == FE_UPWARD && (__builtin_ia32_stmxcsr() & 0x6000) == 0x4000);
        sigprocmask(SIG_BLOCK, NULL, &mask);
        CHECK(memcmp(&mask, &blocked, 8) == 0);
        between_waits();
    }
}
