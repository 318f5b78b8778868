// build: -O1
// Each blocked signal stays pending until sigtimedwait or a signalfd takes it, or SIG_IGN drops it.
#include "../checks.h"

#include <sys/signalfd.h>

static void never(int number, siginfo_t* info, void* context) { errx(1, "handled %d", number); }

int main(void) {
    for (int number = 1; number <= SIGRTMAX; number++) {
        if (number == SIGKILL || number == SIGSTOP || (number > 31 && number < SIGRTMIN)) continue;
        const sigset_t set = only(number);
        if (number % 2) handle(number, never, 0);
        mask(SIG_BLOCK, number);

        sigqueue(getpid(), number, (union sigval){number});
        CHECK(is_pending(number));
        siginfo_t info;
        EQUAL(sigtimedwait(&set, &info, &(struct timespec){0}), number);
        CHECK(info.si_code == SI_QUEUE && info.si_value.sival_int == number);
        FAILS(sigtimedwait(&set, &info, &(struct timespec){0}), EAGAIN);

        raise(number);
        struct signalfd_siginfo record;
        const int file = signalfd(-1, &set, SFD_NONBLOCK);
        EQUAL(read(file, &record, sizeof record), sizeof record);
        CHECK(record.ssi_signo == number && record.ssi_code == SI_TKILL);
        close(file);

        raise(number);
        signal(number, SIG_IGN);
        CHECK(!is_pending(number));
        signal(number, SIG_DFL);
        mask(SIG_UNBLOCK, number);
    }
    puts("ok");
}
