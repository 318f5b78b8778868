// build: -O1
// SA_RESTART restarts a read, whose handler sees it about to run again. Without it the read fails,
// and a sleep always does. A signal without a handler interrupts nothing.
#include "../checks.h"

static int ends[2], call_number;
static pid_t waiter;
static volatile long rax_seen, was_at_call;

static void on_signal(int number, siginfo_t* info, void* context) {
    rax_seen = REGISTERS(context)[REG_RAX];
    was_at_call = memcmp((void*)REGISTERS(context)[REG_RIP], "\x0f\x05", 2) == 0;
    EQUAL(write(ends[1], "x", 1), 1);
}

static void* interrupt(void* number) {
    await_system_call(waiter, call_number);
    tgkill(getpid(), waiter, (long)number);
    if ((long)number != SIGUSR1) usleep(2000), EQUAL(write(ends[1], "y", 1), 1);
    return NULL;
}

static long interrupted_read(long number) {
    char byte;
    call_number = SYS_read;
    pthread_t thread = start_thread(interrupt, (void*)number);
    const long result = read(ends[0], &byte, 1) < 0 ? -errno : byte;
    join(thread);
    return result;
}

int main(void) {
    waiter = gettid();
    EQUAL(pipe(ends), 0);
    EQUAL(interrupted_read(SIGWINCH), 'y');
    signal(SIGSEGV, SIG_IGN);
    EQUAL(interrupted_read(SIGSEGV), 'y');
    mask(SIG_BLOCK, SIGBUS);
    EQUAL(interrupted_read(SIGBUS), 'y');

    handle(SIGUSR1, on_signal, SA_RESTART);
    EQUAL(interrupted_read(SIGUSR1), 'x');
    CHECK(rax_seen == SYS_read && was_at_call);
    handle(SIGUSR1, on_signal, 0);
    EQUAL(interrupted_read(SIGUSR1), -EINTR);
    CHECK(rax_seen == -EINTR && !was_at_call);

    handle(SIGUSR1, on_signal, SA_RESTART);
    call_number = SYS_clock_nanosleep;
    pthread_t thread = start_thread(interrupt, (void*)SIGUSR1);
    struct timespec time = {1000};
    FAILS(nanosleep(&time, &time), EINTR);
    CHECK(time.tv_sec > 800 && time.tv_sec <= 1000);
    join(thread);
    puts("ok");
}
