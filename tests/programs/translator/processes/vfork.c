// build: -O1
// variants: -static
// A child of vfork shares memory with its waiting parent, but not its handlers, mask or files.
#include "../checks.h"

static volatile int shared, handled;

static void count_signal(int number, siginfo_t* info, void* context) { handled++; }
static void leave(int number, siginfo_t* info, void* context) { _exit(9); }

APART static long fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

APART static int ending_after(int way) {
    shared = 0;
    const pid_t child = vfork();
    if (child == 0) {
        usleep(500);
        shared = fibonacci(10 + way);
        handle(SIGUSR1, leave, 0);
        mask(SIG_BLOCK, SIGUSR2);
        close(1);
        if (way == 1) execl("/bin/sh", "sh", "-c", "exit 5", NULL);
        if (way == 2) execl("/missing", "missing", NULL), _exit(errno);
        if (way == 3) kill(getpid(), SIGKILL);
        if (way == 4) kill(getpid(), SIGUSR1);
        if (way == 5) kill(getpid(), SIGTERM);
        if (way == 6) _exit(ending_after(1) + 1);
        _exit(0);
    }
    if (way != 6) EQUAL(shared, fibonacci(10 + way));
    return ending_of(child);
}

static void* try_all(void* unused) {
    const int endings[] = {0, 5, ENOENT, -SIGKILL, 9, -SIGTERM, 6};
    for (size_t way = 0; way < COUNT(endings); way++) {
        EQUAL(ending_after(way), endings[way]);
        handled = 0;
        raise(SIGUSR1);
        CHECK(handled == 1 && !is_blocked(SIGUSR2));
    }
    return NULL;
}

int main(void) {
    handle(SIGUSR1, count_signal, 0);
    try_all(NULL);
    join(start_thread(try_all, NULL));
    puts("ok");
}
