// build: -O2 -D_FORTIFY_SOURCE=2
// An interpreter's error handling: a function that never returns abandons frames a million times,
// and the frames that remain still return.
#include "../checks.h"

APART static long fail_at(int depth, jmp_buf target) {
    if (depth == 0) _longjmp(target, 1);
    const volatile long result = fail_at(depth - 1, target);
    return result;
}

APART static long protected_call(int nesting, jmp_buf outer) {
    jmp_buf own;
    if (_setjmp(own)) return nesting;
    if (nesting == 0) return fail_at(2, outer);
    return protected_call(nesting - 1, own) + 100;
}

static void* builtin_target[5];

APART static void leave_by_builtin(void) { __builtin_longjmp(builtin_target, 1); }

int main(void) {
    static jmp_buf top;
    for (volatile int turn = 0; turn < 1000000; turn++) {
        if (!_setjmp(top)) fail_at(turn % 4, top), abort();
    }
    for (int i = 1; i < 200; i++) EQUAL(protected_call(i, top), 1 + 100 * (i - 1));
    for (volatile int turn = 0; turn < 1000; turn++) {
        if (!__builtin_setjmp(builtin_target)) leave_by_builtin(), abort();
    }
    puts("ok");
}
