// build: -O1 -fnon-call-exceptions -rdynamic -w
// Exceptions are thrown out of handlers of faults, and backtraces lead through timers' handlers.
#include "../checks.h"

#include <execinfo.h>

static int destroyed;
static volatile int signals;
static void* volatile wanted;

struct Guard {
    ~Guard() { destroyed++; }
};

APART static int load(int* address, int depth) {
    Guard guard;
    return depth ? load(address, depth - 1) + 1 : *address;
}

static void throw_number(int number, siginfo_t*, void*) { throw number; }

static void walk(int, siginfo_t*, void* context) {
    void* frames[64];
    const int count = backtrace(frames, 64);
    EQUAL(frames[2], REGISTERS(context)[REG_RIP]);
    int found = 0;
    for (int i = 0; i < count; i++) found += frames[i] == wanted;
    EQUAL(found, 1);
    if (++signals < 500) alarm_soon();
}

APART static long fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

APART static void compute() {
    backtrace((void**)&wanted, 1);  // Loads the unwinder.
    wanted = __builtin_return_address(0);
    alarm_soon();
    while (signals < 500) fibonacci(12);
}

int main() {
    use_alternate_stack(0);
    for (int turn = 0; turn < 50; turn++) {
        handle(SIGSEGV, throw_number, SA_NODEFER | (turn % 2 ? SA_ONSTACK : 0));
        try {
            return load(nullptr, 3);
        } catch (int number) {
            EQUAL(number, SIGSEGV);
        }
    }
    EQUAL(destroyed, 200);
    handle(SIGALRM, walk, 0);
    compute();
    puts("ok");
}
