// build: -O1
// Signals land while code runs for the first time, and their handler runs new code too.
#include "../checks.h"

enum { FUNCTIONS = 12000, SPACING = 8 };
static unsigned char* code;
static volatile int signals;

static void on_alarm(int number, siginfo_t* info, void* context) {
    const int which = FUNCTIONS + signals++;
    EQUAL(run(code + which * SPACING), which);
    if (signals < 1000) alarm_soon();
}

int main(void) {
    code = map(2 * FUNCTIONS * SPACING, RW);
    for (int i = 0; i < 2 * FUNCTIONS; i++) write_return(code + i * SPACING, i);
    mprotect(code, 2 * FUNCTIONS * SPACING, RX);
    handle(SIGALRM, on_alarm, 0);
    alarm_soon();
    do {
        for (int i = 0; i < FUNCTIONS; i++) EQUAL(run(code + i * SPACING), i);
    } while (signals < 1000);
    puts("ok");
}
