// build: -O1
// Calls that wait under a mask of their own run the handler under it, and then restore the old one.
#include "../checks.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

static volatile int handled;

static void on_alarm(int number, siginfo_t* info, void* context) {
    const sigset_t* to_restore = &((ucontext_t*)context)->uc_sigmask;
    CHECK(is_blocked(SIGHUP) && !is_blocked(SIGUSR2));
    CHECK(sigismember(to_restore, SIGALRM) && sigismember(to_restore, SIGUSR2));
    CHECK(!sigismember(to_restore, SIGHUP));
    handled++;
}

static int wait_by(int way, const sigset_t* set) {
    static int epoll;
    struct epoll_event event;
    if (!epoll) epoll = epoll_create1(0);
    switch (way) {
        case 0:
            return sigsuspend(set);
        case 1:
            return ppoll(NULL, 0, NULL, set);
        case 2:
            return pselect(0, NULL, NULL, NULL, NULL, set);
        case 3:
            return epoll_pwait(epoll, &event, 1, -1, set);
        default:
            return epoll_pwait2(epoll, &event, 1, NULL, set);
    }
}

int main(void) {
    handle(SIGALRM, on_alarm, SA_RESTART);
    mask(SIG_BLOCK, SIGALRM);
    mask(SIG_BLOCK, SIGUSR2);
    const sigset_t during = only(SIGHUP);
    for (int turn = 0; turn < 500; turn++) {
        if (turn % 2)
            raise(SIGALRM);
        else
            alarm_soon();
        FAILS(wait_by(turn % 5, &during), EINTR);
        EQUAL(handled, turn + 1);
        CHECK(is_blocked(SIGALRM) && is_blocked(SIGUSR2) && !is_blocked(SIGHUP));
    }
    EQUAL(ppoll(NULL, 0, &(struct timespec){0, 1000}, &during), 0);
    CHECK(is_blocked(SIGALRM) && !is_blocked(SIGHUP));
    puts("ok");
}
