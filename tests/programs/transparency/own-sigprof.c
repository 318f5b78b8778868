// build: -O2 -g -D_GNU_SOURCE
// Profiles itself with ITIMER_PROF. The timer must start unarmed, ticks must mostly land
// in its own code, and none may arrive once it is disarmed. Prints "ok".
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <ucontext.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

extern char __executable_start[], etext[];
static volatile sig_atomic_t ticks, ticks_in_program;

static void on_tick(int number, siginfo_t* info, void* context) {
    (void)number, (void)info;
    char* pc = (char*)((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP];
    ticks_in_program += pc >= __executable_start && pc < etext;
    ticks++;
}

int main(void) {
    struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGPROF, &action, NULL) == 0);
    struct itimerval on = {{0, 2000}, {0, 2000}}, off = {0}, old;
    CHECK(setitimer(ITIMER_PROF, &on, &old) == 0);
    CHECK(!timerisset(&old.it_value));
    while (ticks < 10) continue;
    CHECK(setitimer(ITIMER_PROF, &off, &old) == 0);
    CHECK(old.it_interval.tv_usec == 2000);
    CHECK(ticks_in_program >= 5);
    int final = ticks;
    for (volatile int i = 0; i < 5000000; i++) continue;
    CHECK(ticks == final);
    puts("ok");
}
