// build: -O1
// SA_NODEFER, SA_RESETHAND and sa_mask decide what nests, and sigaction gives back what was set.
#include "../checks.h"

static int depth, entries;

static void on_first(int number, siginfo_t* info, void* context) {
    printf("  first at depth %d, blocked %d %d\n", ++depth, is_blocked(SIGUSR1),
           is_blocked(SIGUSR2));
    if (entries++ == 0) raise(SIGUSR2), raise(SIGURG), kill(getpid(), number);
    depth--;
}

static void on_second(int number) { printf("  second at depth %d\n", depth); }

static void print_action(int number) {
    struct sigaction action;
    EQUAL(sigaction(number, NULL, &action), 0);
    printf("  %d is %s, flags %x, mask %lx\n", number,
           action.sa_handler == SIG_DFL      ? "default"
           : action.sa_sigaction == on_first ? "first"
                                             : "other",
           action.sa_flags, *(long*)&action.sa_mask);
}

static void try(int number, int flags, int masked) {
    printf("flags %x, masking %d\n", flags, masked);
    struct sigaction action = {
        .sa_sigaction = on_first, .sa_flags = flags, .sa_mask = only(masked)};
    EQUAL(sigaction(number, &action, NULL), 0);
    print_action(number);
    entries = 0;
    raise(number);
    print_action(number);
}

int main(void) {
    for (int number = 1; number < 32; number++) print_action(number);
    signal(SIGUSR2, on_second);
    try(SIGUSR1, SA_SIGINFO, 0);
    try(SIGUSR1, SA_NODEFER, 0);
    try(SIGUSR1, SA_NODEFER, SIGUSR1);
    try(SIGUSR1, SA_RESTART, SIGUSR2);
    try(SIGUSR1, 0x400 /* SA_UNSUPPORTED, which the kernel clears */, SIGKILL);
    try(SIGWINCH, SA_RESETHAND | SA_SIGINFO, 0);
    try(SIGSEGV, SA_SIGINFO, 0);
    try(SIGTRAP, SA_NODEFER, 0);
    puts("ok");
}
