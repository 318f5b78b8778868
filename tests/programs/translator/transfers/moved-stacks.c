// build: -O1
// Frames return after their stack was copied away and back, as greenlets' are, or to another
// address, as goroutines' are.
#include "../checks.h"

enum { STACK = 4 * PAGE };

// Recurses on the first stack, copies it to the second, and returns there.
long grow(unsigned char* first, unsigned char* second, long depth);
ASM(R"(
grow:
    mov %rsp, %r8; lea 16384(%rdi), %rsp; xor %eax, %eax
    call 1f
    mov %r8, %rsp; ret
1:  dec %rdx; js 2f
    call 1b
    inc %rax; ret
2:  sub %rdi, %rsp; add %rsi, %rsp
    xchg %rsi, %rdi; mov $16384, %ecx; rep movsb
    ret
)");

static unsigned char stack[STACK];
static struct Greenlet {
    ucontext_t context;
    unsigned char saved[STACK];
    long result;
} greenlets[2], *running;
static ucontext_t scheduler;

APART static long count_up(int n) {
    swapcontext(&running->context, &scheduler);
    return n ? count_up(n - 1) + 1 : 0;
}

APART static long count_down(int n) {
    const long result = n ? count_down(n - 1) - 1 : 0;
    swapcontext(&running->context, &scheduler);
    return result;
}

static void body(void) { running->result = running == greenlets ? count_up(50) : count_down(50); }

int main(void) {
    unsigned char* stacks = map(2 * STACK, RW);
    for (int depth = 0; depth < 1000; depth += 37) {
        EQUAL(grow(stacks, stacks + STACK, depth), depth);
        EQUAL(grow(stacks + STACK, stacks, depth), depth);
    }
    for (int turn = 0; !greenlets[0].result || !greenlets[1].result; turn++) {
        running = &greenlets[turn % 2];
        memcpy(stack, running->saved, STACK);
        if (turn < 2) {
            getcontext(&running->context);
            running->context.uc_stack = (stack_t){stack, 0, STACK};
            running->context.uc_link = &scheduler;
            makecontext(&running->context, body, 0);
        }
        swapcontext(&scheduler, &running->context);
        memcpy(running->saved, stack, STACK);
    }
    CHECK(greenlets[0].result == 50 && greenlets[1].result == -50);
    puts("ok");
}
