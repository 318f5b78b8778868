// build: -O1
// variants: -static
// A child goes on from deep in its parent's calls, with a copy of its memory and of its code.
#include "../checks.h"

static unsigned char *code, *wiped;
static volatile int is_over;

APART static long fork_at(int depth, int by_system_call) {
    if (depth == 0) return by_system_call ? syscall(SYS_fork) : fork();
    const volatile long result = fork_at(depth - 1, by_system_call);
    return result;
}

static void branch(int generations) {
    if (generations == 0) return;
    write_return(code, generations);
    EQUAL(run(code), generations);
    for (int turn = 0; turn < 2; turn++) {
        *wiped = 1;
        const pid_t parent = getpid(), child = fork_at(100, turn);
        if (child == 0) {
            CHECK(getppid() == parent && *wiped == 0 && run(code) == generations);
            branch(generations - 1);
            _exit(generations);
        }
        EQUAL(ending_of(child), generations);
        EQUAL(run(code), generations);
    }
}

static void* keep_writing_code(void* unused) {
    for (int i = 0; !is_over; i++) {
        unsigned char* fresh = map(PAGE, RWX);
        write_return(fresh, i);
        EQUAL(run(fresh), i);
        munmap(fresh, PAGE);
    }
    return NULL;
}

static void* last_branch(void* unused) { return branch(1), NULL; }
static void start_threads(void) { join(start_thread(last_branch, NULL)); }

static void* fork_in_thread(void* unused) {
    for (int i = 0; i < 8; i++) EQUAL(in_child(start_threads), 0);
    return NULL;
}

int main(void) {
    code = map(PAGE, RWX), wiped = map(PAGE, RW);
    CHECK(madvise(wiped, PAGE, MADV_WIPEONFORK) == 0);
    branch(3);
    const pthread_t writer = start_thread(keep_writing_code, NULL);
    join(start_thread(fork_in_thread, NULL));
    is_over = 1;
    join(writer);
    puts("ok");
}
