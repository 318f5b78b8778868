// build: -O2 -g
// Abandons up to 40 frames with longjmp 2,000 times, and leaves a signal handler with
// siglongjmp 100 times. No abandoned frame may resume and the mask must be restored.
// Prints "ok".
#include <err.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

static jmp_buf plain;
static sigjmp_buf with_mask;
static volatile int resumed, landings, round_number;

__attribute__((noipa)) static void descend(int depth, int by_signal) {
    void* volatile block = malloc(24);
    free(block);
    if (depth > 0)
        descend(depth - 1, by_signal);
    else if (by_signal)
        raise(SIGUSR1);
    else
        longjmp(plain, 1);
    resumed++;
}

static void escape(int number) { siglongjmp(with_mask, number); }

int main(void) {
    for (round_number = 0; round_number < 2000; round_number++) {
        if (setjmp(plain) == 0)
            descend(round_number % 40, 0);
        else
            landings++;
    }
    signal(SIGUSR1, escape);
    for (round_number = 0; round_number < 100; round_number++) {
        if (sigsetjmp(with_mask, 1) == 0)
            descend(10, 1);
        else
            landings++;
    }
    CHECK(landings == 2100 && resumed == 0);
    puts("ok");
}
