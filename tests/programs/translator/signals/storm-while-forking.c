// build: -O1
// Signals land while threads and processes start. None of the parent's reaches a child.
#include "../checks.h"

static volatile int is_over;
static volatile long signals;
static pid_t parent;

static void on_alarm(int number, siginfo_t* info, void* context) {
    EQUAL(getpid(), parent);
    signals++;
    if (!is_over) alarm_in(200 + signals % 200);
}

static void nothing(void) {}
static void* give_back(void* value) { return value; }

int main(void) {
    parent = getpid();
    handle(SIGALRM, on_alarm, 0);
    alarm_soon();
    for (long turn = 0; turn < 20; turn++) {
        EQUAL(in_child(nothing), 0);
        for (int i = 0; i < 5; i++) EQUAL(join(start_thread(give_back, (void*)turn)), turn);
        const pid_t child = vfork();
        if (child == 0) _exit(3);
        EQUAL(ending_of(child), 3);
        FAILS(execl("/missing", "missing", NULL), ENOENT);
    }
    for (const long seen = signals; signals == seen;) continue;
    is_over = 1;
    puts("ok");
}
