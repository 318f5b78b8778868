// build: -O1
// A signal that comes just before a blocking call is handled before it: only the handler can end
// the wait. No call is lost or made twice.
#include "../checks.h"

#include <poll.h>
#include <sys/eventfd.h>

static int wakeup;

static void on_alarm(int number, siginfo_t* info, void* context) { eventfd_write(wakeup, 1); }

int main(void) {
    wakeup = eventfd(0, 0);
    const int tally = eventfd(0, 0);
    eventfd_t value;
    handle(SIGALRM, on_alarm, SA_RESTART);
    for (int turn = 0; turn < 3000; turn++) {
        alarm_in(1 + turn % 12);
        for (int i = 0; i < turn % 8; i++) EQUAL(eventfd_write(tally, 1), 0);
        for (volatile int i = 0; i < turn; i++) continue;
        if (turn % 2) TEMP_FAILURE_RETRY(poll(&(struct pollfd){wakeup, POLLIN}, 1, -1));
        EQUAL(eventfd_read(wakeup, &value), 0);
        EQUAL(value, 1);
    }
    eventfd_read(tally, &value);
    EQUAL(value, 3000 / 8 * 28);
    puts("ok");
}
