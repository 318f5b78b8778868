// build: -O2 -g
// Takes 100 timer signals on an alternate stack during an integer and floating-point loop
// that makes no system calls. The loop's result must equal an undisturbed run's. Prints "ok".
#include <err.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

enum { STACK_SIZE = 64 * 1024 };
static char* stack;
static volatile sig_atomic_t signals, off_stack;
static volatile double scratch = 1.5;

__attribute__((noipa)) static uint64_t mix(int rounds) {
    uint64_t state = 1;
    double sum = 0;
    for (int i = 0; i < rounds; i++) {
        state = state * 1000003 + (state >> 29) + 7;
        sum += (double)(state & 1023) / 8;
    }
    return state ^ (uint64_t)sum;
}

static void on_alarm(int number) {
    char* frame = __builtin_frame_address(0);
    if (frame < stack || frame >= stack + STACK_SIZE) off_stack = 1;
    scratch = scratch * 0.5 + (double)(mix(number) & 7);
    signals++;
}

int main(void) {
    uint64_t expected = mix(20000);
    stack = malloc(STACK_SIZE);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_SIZE}, NULL) == 0);
    struct sigaction action = {.sa_handler = on_alarm, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGALRM, &action, NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL) == 0);
    while (signals < 100) CHECK(mix(20000) == expected);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
    CHECK(!off_stack);
    puts("ok");
}
