// build: -O2 -g -rdynamic -fno-optimize-sibling-calls -D_GNU_SOURCE
// Walks its own stack with backtrace(), directly and from inside a signal handler.
// The return addresses must name inner, middle, outer and main in a row. Prints "ok".
#include <dlfcn.h>
#include <err.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

static void* frames[32];
static volatile int depth;

static void on_signal(int number) {
    (void)number;
    depth = backtrace(frames, 32);
}

__attribute__((noipa)) void inner(int by_signal) {
    if (by_signal)
        raise(SIGUSR1);
    else
        depth = backtrace(frames, 32);
}
__attribute__((noipa)) void middle(int by_signal) { inner(by_signal); }
__attribute__((noipa)) void outer(int by_signal) { middle(by_signal); }

static int frame_is(int index, const char* name) {
    Dl_info info;
    return index < depth && dladdr((char*)frames[index] - 1, &info) && info.dli_sname &&
           strcmp(info.dli_sname, name) == 0;
}

int main(void) {
    signal(SIGUSR1, on_signal);
    for (int by_signal = 0; by_signal < 2; by_signal++) {
        outer(by_signal);
        int at = 0;
        while (by_signal && at < depth && !frame_is(at, "inner")) at++;
        CHECK(frame_is(at, "inner") && frame_is(at + 1, "middle"));
        CHECK(frame_is(at + 2, "outer") && frame_is(at + 3, "main"));
    }
    puts("ok");
}
