// build: -O1
// exec keeps the mask, pending and ignored signals and timers, and resets handlers and the
// alternate stack.
#include "../checks.h"

static void never(int number, siginfo_t* info, void* context) { errx(1, "handled %d", number); }

static void describe(void) {
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action = {};
        sigaction(number, NULL, &action);
        printf("%d: %ld %x %d %d\n", number, (long)action.sa_handler, action.sa_flags,
               is_blocked(number), is_pending(number));
    }
    stack_t stack;
    sigaltstack(NULL, &stack);
    EQUAL(stack.ss_flags, SS_DISABLE);
    CHECK(alarm(0) > 500);
}

int main(int count, char** words) {
    if (count > 1) return describe(), puts("ok"), 0;
    const int ignored[] = {SIGINT, SIGSEGV, SIGTRAP, SIGRTMAX - 1, SIGSYS};
    const int pending[] = {SIGUSR1, SIGBUS, SIGILL, SIGRTMAX, SIGRTMIN, SIGTERM};
    for (size_t i = 0; i < COUNT(ignored); i++) signal(ignored[i], SIG_IGN);
    for (size_t i = 0; i < COUNT(pending); i++) {
        if (i % 2) handle(pending[i], never, SA_RESTART);
        mask(SIG_BLOCK, pending[i]);
        raise(pending[i]);
    }
    handle(SIGFPE, never, SA_ONSTACK);
    use_alternate_stack(0);
    alarm(1000);
    FAILS(execl("/missing", "missing", NULL), ENOENT);
    execl(words[0], words[0], "again", NULL);
}
