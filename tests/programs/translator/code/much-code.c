// build: -O1
// More code than a small cache holds runs while one thread computes, one sleeps deep in its calls,
// one waits for a child of vfork, and a handler is unfinished. All then return.
#include "../checks.h"

enum { FUNCTIONS = 40000, SPACING = 16 };
static unsigned char* code;
static volatile int is_over;
static int ends[2];

APART static long fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

APART static long at_depth(int depth, void (*action)(void)) {
    if (depth == 0) return action(), 0;
    const volatile long result = at_depth(depth - 1, action);
    return result + 1;
}

static void compute(void) {
    while (!is_over) EQUAL(fibonacci(15), 610);
}

static void sleep_on(void) { EQUAL(read(ends[0], &(char){0}, 1), 1); }

static void wait_for_child(void) {
    const pid_t child = vfork();
    if (child == 0) sleep_on(), _exit(4);
    EQUAL(ending_of(child), 4);
}

static void* in_thread(void* action) { return (void*)at_depth(50, action); }

static void run_all(void) {
    for (int i = 0; i < FUNCTIONS; i++) EQUAL(run(code + i * SPACING), i);
}

static void on_signal(int number, siginfo_t* info, void* context) { at_depth(50, run_all); }

int main(void) {
    code = map(FUNCTIONS * SPACING, RW);
    for (int i = 0; i < FUNCTIONS; i++) {
        unsigned char* function = code + i * SPACING;
        write_transfer(function, CALL, function + 8);
        function[TRANSFER_SIZE] = RETURN;
        write_return(function + 8, i);
    }
    mprotect(code, FUNCTIONS * SPACING, RX);
    CHECK(pipe(ends) == 0);
    const pthread_t threads[] = {start_thread(in_thread, compute),
                                 start_thread(in_thread, sleep_on),
                                 start_thread(in_thread, wait_for_child)};
    handle(SIGUSR1, on_signal, 0);
    raise(SIGUSR1);
    EQUAL(in_child(run_all), 0);
    is_over = 1;
    EQUAL(write(ends[1], "xx", 2), 2);
    for (size_t i = 0; i < COUNT(threads); i++) EQUAL(join(threads[i]), 50);
    puts("ok");
}
