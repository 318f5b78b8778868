// build: -O1
// Coroutines switch stacks by a return or by a jump, move between threads, and are abandoned in
// the middle of their calls while their stacks are used again.
#include "../checks.h"

enum { COROUTINES = 500, STACK = 2 * PAGE };

typedef long Switch(void** save, void* resume, long value);
Switch switch_by_return, switch_by_jump;

ASM(R"(
.macro exchange_stacks
    .irp name, rbx, rbp, r12, r13, r14, r15; push %\name; .endr
    mov %rsp, (%rdi); mov %rsi, %rsp
    .irp name, r15, r14, r13, r12, rbp, rbx; pop %\name; .endr
    mov %rdx, %rax; mov %rdx, %rdi
.endm
switch_by_return: exchange_stacks; ret
switch_by_jump:   exchange_stacks; pop %rcx; jmp *%rcx
)");

static struct Coroutine {
    void *own, *resumer;
    long yields;
} coroutines[COROUTINES];
static Switch* switch_to;

APART static long walk(struct Coroutine* self, int depth) {
    if (depth == 0) return switch_to(&self->own, self->resumer, ++self->yields), 1;
    return walk(self, depth - 1) + walk(self, depth - 1);
}

static void body(struct Coroutine* self) {
    for (int depth = (self - coroutines) % 5;; depth = (depth + 1) % 5)
        EQUAL(walk(self, depth), 1 << depth);
}

static void* resume_all(void* unused) {
    for (int turn = 0; turn < 20 * COROUTINES; turn++) {
        struct Coroutine* next = &coroutines[turn * 7 % COROUTINES];
        const long wanted = next->yields + 1;
        EQUAL(switch_to(&next->resumer, next->own, (long)next), wanted);
    }
    return NULL;
}

int main(void) {
    unsigned char* stacks = map(COROUTINES * STACK, RW);
    for (int turn = 0; turn < 4; turn++) {
        switch_to = turn % 2 ? switch_by_jump : switch_by_return;
        for (int i = 0; i < COROUTINES; i++) {
            void** end = (void**)(stacks + (i + 1) * STACK);
            end[-2] = body;
            coroutines[i].own = end - 8;
        }
        resume_all(NULL);
        join(start_thread(resume_all, NULL));
        resume_all(NULL);
    }
    puts("ok");
}
