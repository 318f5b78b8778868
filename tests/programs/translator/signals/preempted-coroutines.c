// build: -O1
// A timer's handler switches between coroutines by exchanging the registers in its context.
#include "../checks.h"

enum { COROUTINES = 3, SWITCHES = 1500 };
static gregset_t saved[COROUTINES + 1];
static volatile int switches, current = COROUTINES;

APART static long fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static void compute(long which) {
    for (const long results[] = {55, 89, 144};;) EQUAL(fibonacci(10 + which), results[which]);
}

static void on_alarm(int number, siginfo_t* info, void* context) {
    const size_t size = (REG_EFL + 1) * sizeof(greg_t);
    memcpy(saved[current], REGISTERS(context), size);
    current = ++switches < SWITCHES ? switches % COROUTINES : COROUTINES;
    memcpy(REGISTERS(context), saved[current], size);
    if (switches < SWITCHES) alarm_soon();
}

int main(void) {
    for (int i = 0; i < COROUTINES; i++) {
        saved[i][REG_RIP] = (greg_t)compute;
        saved[i][REG_RDI] = i;
        saved[i][REG_RSP] = (greg_t)map(16 * PAGE, RW) + 16 * PAGE - 8;
    }
    handle(SIGALRM, on_alarm, 0);
    alarm_soon();
    while (switches < SWITCHES) continue;
    puts("ok");
}
