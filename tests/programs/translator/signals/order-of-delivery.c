// build: -O1
// Signals that are unblocked together come in the kernel's order, before the call returns.
// Real-time ones queue with their values, and others merge.
#include "../checks.h"

static void note(int number, siginfo_t* info, void* context) {
    printf("%d:%d ", number, info->si_value.sival_int);
}

int main(void) {
    const int numbers[] = {SIGRTMAX, SIGUSR2, SIGRTMIN + 1, SIGBUS, SIGHUP, SIGRTMIN, SIGTERM};
    sigset_t all, none = only(0);
    sigfillset(&all);
    for (int turn = 0; turn < 3; turn++) {
        struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_SIGINFO};
        if (turn == 1) action.sa_mask = all;
        if (turn == 2) action.sa_flags |= SA_NODEFER;
        for (size_t i = 0; i < COUNT(numbers); i++) sigaction(numbers[i], &action, NULL);
        sigprocmask(SIG_SETMASK, &all, NULL);
        for (int i = 0; i < 70; i++)
            sigqueue(getpid(), numbers[i % COUNT(numbers)], (union sigval){i});
        sigprocmask(SIG_SETMASK, &none, NULL);
        puts("");
    }
    puts("ok");
}
