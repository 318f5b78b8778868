// build: -O1
// SIGCHLD carries the child's ending. SA_NOCLDWAIT, SA_NOCLDSTOP and SIG_IGN keep their meanings.
#include "../checks.h"

static siginfo_t last;

static void on_child(int number, siginfo_t* info, void* context) { last = *info; }

static pid_t start_child(int stops) {
    const pid_t child = fork();
    if (child == 0 && stops) raise(SIGSTOP);
    if (child == 0) _exit(7);
    return child;
}

int main(void) {
    FAILS(waitpid(-1, NULL, WNOHANG | __WALL), ECHILD);
    const sigset_t none = only(0);
    mask(SIG_BLOCK, SIGCHLD);
    handle(SIGCHLD, on_child, SA_NOCLDSTOP);
    const pid_t child = start_child(1);
    EQUAL(waitpid(child, NULL, WUNTRACED), child);
    CHECK(!is_pending(SIGCHLD));
    kill(child, SIGCONT);
    sigsuspend(&none);
    CHECK(last.si_pid == child && last.si_code == CLD_EXITED && last.si_status == 7);
    EQUAL(ending_of(child), 7);

    handle(SIGCHLD, on_child, SA_NOCLDWAIT);
    FAILS(waitpid(start_child(0), NULL, 0), ECHILD);
    signal(SIGCHLD, SIG_IGN);
    FAILS(waitpid(start_child(0), NULL, 0), ECHILD);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDWAIT}, NULL);
    FAILS(waitpid(start_child(0), NULL, 0), ECHILD);
    puts("ok");
}
