// build: -O1
// A signal is never handled while it is blocked, nor by a handler that has been replaced, and
// calls that cannot block never fail with EINTR.
#include "../checks.h"

static volatile int signals, is_masked, may_be[2] = {1, 0};

static void take(int which) {
    CHECK(!is_masked && may_be[which]);
    if (++signals < 3000) alarm_soon();
}

static void first(int number, siginfo_t* info, void* context) { take(0); }
static void second(int number, siginfo_t* info, void* context) { take(1); }

int main(void) {
    handle(SIGALRM, first, 0);
    alarm_soon();
    for (int turn = 1; signals < 3000; turn++) {
        mask(SIG_BLOCK, SIGALRM);
        is_masked = 1;
        CHECK(is_blocked(SIGALRM));
        is_masked = 0;
        mask(SIG_UNBLOCK, SIGALRM);
        CHECK(!is_blocked(SIGALRM));
        may_be[turn % 2] = 1;
        handle(SIGALRM, turn % 2 ? second : first, 0);
        may_be[1 - turn % 2] = 0;
        EQUAL(munmap(map(PAGE, RW), PAGE), 0);
    }
    puts("ok");
}
