// build: -O1
// Recursion overflows the main thread's stack and another's. It is caught on an alternate stack,
// near the stack pointer, and kills a process that has none.
#include "../checks.h"

static __thread sigjmp_buf escape;

APART static long descend(long depth) {
    volatile char frame[200];
    frame[0] = depth;
    return descend(depth + 1) + frame[0];
}

static void on_overflow(int number, siginfo_t* info, void* context) {
    CHECK(labs((long)info->si_addr - REGISTERS(context)[REG_RSP]) < 512);
    siglongjmp(escape, 1);
}

static void* overflow_twice(void* unused) {
    use_alternate_stack(0);
    if (!sigsetjmp(escape, 1)) descend(0);
    if (!sigsetjmp(escape, 1)) descend(0);
    return NULL;
}

static void overflow_without_room(void) {
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    descend(0);
}

int main(void) {
    CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20}) == 0);
    handle(SIGSEGV, on_overflow, SA_ONSTACK);
    overflow_twice(NULL);
    join(start_thread(overflow_twice, NULL));
    EQUAL(in_child(overflow_without_room), -SIGSEGV);
    puts("ok");
}
