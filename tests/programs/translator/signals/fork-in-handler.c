// build: -O1
// A handler forks, and both processes return through its frame. Another leaves by setcontext.
#include "../checks.h"

static volatile pid_t child = -1;
static volatile int has_left;
static ucontext_t outside;

static void split(int number, siginfo_t* info, void* context) { child = fork(); }

static void leave(int number, siginfo_t* info, void* context) {
    has_left = 1;
    setcontext(&outside);
}

int main(void) {
    use_alternate_stack(0);
    handle(SIGALRM, split, SA_ONSTACK);
    alarm_in(500);
    while (child < 0) continue;
    CHECK(!is_blocked(SIGALRM));

    handle(SIGUSR1, leave, SA_ONSTACK);
    getcontext(&outside);
    if (!has_left) raise(SIGUSR1);
    CHECK(has_left && !is_blocked(SIGUSR1));
    if (child == 0) _exit(5);
    EQUAL(ending_of(child), 5);
    puts("ok");
}
