// build: -O1
// A compiler thread ends another's loop by patching it, and replaces code while others run theirs.
#include "../checks.h"

static volatile int is_over;

APART static long fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static void* compute(void* unused) {
    while (!is_over) EQUAL(fibonacci(15), 610);
    return NULL;
}

static void* recompile(void* unused) {
    unsigned char* code = map(PAGE, RW);
    for (int turn = 0; turn < 500; turn++) {
        write_return(code, turn);
        mprotect(code, PAGE, RX);
        EQUAL(run(code), turn);
        mprotect(code, PAGE, RW);
    }
    return NULL;
}

static void end_loop(int protection) {
    unsigned char* code = map(PAGE, RW);
    memcpy(code, "\xc6\x07\x01\xeb\xfb", 5);  // 1: movb $1, (%rdi); jmp 1b
    write_return(code + 5, 9);
    mprotect(code, PAGE, protection);
    volatile char is_looping = 0;
    const pthread_t thread = start_thread((void* (*)(void*))code, (void*)&is_looping);
    while (!is_looping) usleep(100);
    if (protection != RWX) mprotect(code, PAGE, RWX);
    *(volatile char*)(code + 4) = 0;
    EQUAL(join(thread), 9);
}

int main(void) {
    end_loop(RWX);
    end_loop(RX);
    const pthread_t worker = start_thread(compute, NULL), compiler = start_thread(recompile, NULL);
    recompile(NULL);
    join(compiler);
    is_over = 1;
    join(worker);
    puts("ok");
}
