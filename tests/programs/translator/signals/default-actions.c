// build: -O1
// Each signal without a handler kills, stops or does nothing, as it does natively.
#include "../checks.h"

static int number;

static void raise_it(void) { syscall(SYS_kill, getpid(), number); }

static void write_to_closed_pipe(void) {
    int ends[2];
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
    CHECK(write(ends[1], "x", 1) == 1);
}

int main(void) {
    for (number = 1; number <= 64; number += number < 35 ? 1 : 29) {
        if (number < SIGSTOP || number > SIGTTOU) printf("%d: %d\n", number, in_child(raise_it));
    }
    EQUAL(in_child(abort), -SIGABRT);
    EQUAL(in_child(write_to_closed_pipe), -SIGPIPE);

    const pid_t child = fork();
    if (child == 0) {
        setpgid(0, 0);
        raise(SIGTSTP);
        for (;;) continue;
    }
    int status;
    EQUAL(waitpid(child, &status, WUNTRACED), child);
    CHECK(WIFSTOPPED(status) && WSTOPSIG(status) == SIGTSTP);
    kill(child, SIGCONT);
    EQUAL(waitpid(child, &status, WCONTINUED), child);
    kill(child, SIGQUIT);
    EQUAL(ending_of(child), -SIGQUIT);
    puts("ok");
}
