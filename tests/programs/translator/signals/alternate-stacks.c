// build: -O1
// Which stack a handler runs on, and what sigaltstack says there, with and without SS_AUTODISARM.
#include "../checks.h"

enum { AUTODISARM = 1 << 31 };
static stack_t given;

static void describe(const char* when) {
    stack_t now;
    EQUAL(sigaltstack(NULL, &now), 0);
    printf("%s: on it %d, flags %x, size %zu, same %d\n", when,
           (size_t)((char*)&now - (char*)given.ss_sp) < given.ss_size, now.ss_flags, now.ss_size,
           now.ss_sp == given.ss_sp);
}

static void inner(int number, siginfo_t* info, void* context) { describe("nested"); }

static void outer(int number, siginfo_t* info, void* context) {
    const stack_t* saved = &((ucontext_t*)context)->uc_stack;
    describe("handler");
    printf("saved flags %x, size %zu\n", saved->ss_flags, saved->ss_size);
    raise(SIGUSR2);
    errno = 0;
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    printf("disabling: errno %d\n", errno);
}

static void* in_thread(void* unused) { return describe("thread"), NULL; }
static void in_fork(void) { describe("child"); }

int main(void) {
    describe("start");
    handle(SIGUSR2, inner, SA_ONSTACK);
    for (int turn = 0; turn < 4; turn++) {
        given = use_alternate_stack(turn & 1 ? AUTODISARM : 0);
        handle(SIGUSR1, outer, turn & 2 ? SA_ONSTACK : 0);
        raise(SIGUSR1);
        describe("after");
    }
    join(start_thread(in_thread, NULL));
    EQUAL(in_child(in_fork), 0);
    puts("ok");
}
