// build: -O1
// Handlers leave by siglongjmp from wherever a recursion is, on and off an alternate stack.
#include "../checks.h"

static sigjmp_buf escape;

APART static long fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static void on_alarm(int number, siginfo_t* info, void* context) {
    EQUAL(fibonacci(5), 5);
    siglongjmp(escape, 1);
}

int main(void) {
    use_alternate_stack(0);
    for (volatile int turn = 0; turn < 1500; turn++) {
        handle(SIGALRM, on_alarm, turn % 2 ? SA_ONSTACK : 0);
        if (sigsetjmp(escape, 1)) continue;
        alarm_soon();
        for (;;) EQUAL(fibonacci(15), 610);
    }
    CHECK(!is_blocked(SIGALRM));
    puts("ok");
}
