// build: -O1 -g -w -pthread -fno-optimize-sibling-calls
// The red zone is the 128 bytes below the stack pointer. Stacks can also lie in the heap.
#include "scenarios.h"

#include <alloca.h>
#include <valgrind/valgrind.h>

#define RUN(text) __asm__ volatile(text "; mov %%rax, %0" : "=m"(sink) : : "rax", "rcx", "memory")

enum { STACK_BYTES = 1 << 16 };
static ucontext_t home, fibers[2];

APART static char* dead_local(void) {
    char local[1000];
    return HIDE(memset(local, 1, sizeof local));
}

APART static long depth(long levels) {
    char local[200];
    HIDE(memset(local, 1, sizeof local));
    return levels ? depth(levels - 1) + local[199] : 0;
}

SCENARIO(through_the_stack_pointer) {
    RUN("movq $1, -128(%%rsp); mov -128(%%rsp), %%rax");
    RUN("movzbl -129(%%rsp), %%eax");  // <- Invalid read of size 1; 129 bytes below stack pointer
    RUN("movq $1, -136(%%rsp)");       // <- Invalid write of size 8; on thread *'s stack; 136 bytes below
    RUN("movl $1, -130(%%rsp)");       // <- Invalid write of size 4; 130 bytes below
    RUN("mov $-50, %%rcx; mov (%%rsp,%%rcx,8), %%rax");  // <- Invalid read of size 8; 400 bytes below
    RUN("mov $-16, %%rcx; movq $1, (%%rsp,%%rcx,8)");
    RUN("mov %%rsp, %%rcx; movq $1, -128(%%rcx)");
    RUN("mov %%rsp, %%rcx; movq $1, -136(%%rcx)");  // <- Invalid write of size 8; 136 bytes below
}

SCENARIO(through_a_dangling_pointer) {
    char* local = dead_local();
    READ(int, local);          // <- Invalid read of size 4; on thread *'s stack; below stack pointer
    WRITE(char, local + 500);  // <- Invalid write of size 1; below stack pointer
}

static void* dangle(void* unused) {
    READ(long, dead_local());  // @in_thread
    return NULL;
}

SCENARIO(on_another_threads_stack) {
    join(start_thread(dangle, NULL));  // <- at in_thread; Invalid read of size 8; below stack pointer
}

static void* read_parents(void* local) { return (void*)READ(long, local); }

SCENARIO(live_frames_of_another_thread) {
    long local = 5;
    EQUAL(join(start_thread(read_parents, &local)), 5);
}

SCENARIO(large_and_varying_frames) {
    for (long size = 1; size < 1500000; size = size * 3 + 1) {
        char varying[size];
        WRITE(char, varying), WRITE(char, varying + size - 1);
    }
    WRITE(char, (char*)alloca(HIDE(100000)));
    EQUAL(depth(10000), 10000);
}

static jmp_buf back;

APART static void jump_back(char** local) {
    char deep[2000];
    *local = HIDE(deep);
    longjmp(back, 1);
}

SCENARIO(after_a_long_jump) {
    static char* local;
    if (!setjmp(back)) jump_back(&local);
    READ(char, local);  // <- Invalid read of size 1; below stack pointer
    EQUAL(depth(20), 20);
}

static void use_stack(int number, siginfo_t* info, void* context) {
    sink = depth(20) + info->si_signo + REGISTERS(context)[REG_RIP];
}

SCENARIO(signal_handlers) {
    handle(SIGUSR1, use_stack, 0);
    raise(SIGUSR1);
    stack_t stack = {malloc(STACK_BYTES), 0, STACK_BYTES}, off = {NULL, SS_DISABLE, 0};
    sigaltstack(&stack, NULL);
    handle(SIGUSR1, use_stack, SA_ONSTACK);
    raise(SIGUSR1), raise(SIGUSR1);
    sigaltstack(&off, NULL);
    free(stack.ss_sp);
}

static long* shared_locals[2];

// Whichever fiber has the higher stack reads a live frame below its own stack pointer.
static void fiber(int own) {
    long local = own;
    shared_locals[own] = &local;
    for (int turn = 0; turn < 50; turn++) {
        swapcontext(&fibers[own], &home);
        EQUAL(READ(long, shared_locals[!own]), !own);
        EQUAL(depth(10), 10);
    }
}

static void start_fiber(int number, void (*body)(int), char* stack) {
    getcontext(&fibers[number]);
    fibers[number].uc_stack = (stack_t){stack, 0, STACK_BYTES};
    fibers[number].uc_link = &home;
    makecontext(&fibers[number], (void (*)(void))body, 1, number);
    swapcontext(&home, &fibers[number]);
}

static void run_fibers(char* first, char* second) {
    start_fiber(0, fiber, first), start_fiber(1, fiber, second);
    for (int turn = 0; turn < 98; turn++) swapcontext(&home, &fibers[turn % 2]);
}

SCENARIO(fibers_on_heap_stacks) {
    char *first = malloc(STACK_BYTES), *second = malloc(STACK_BYTES);
    run_fibers(first, second);
    memset(first, 0, STACK_BYTES);
    free(first), free(second);
}

SCENARIO(fibers_in_one_mapping) {
    char* stacks = (char*)map(2 * STACK_BYTES, RW);
    run_fibers(stacks, stacks + STACK_BYTES);
}

SCENARIO(registered_fibers) {
    char* stacks = malloc(2 * STACK_BYTES);
    const int first = VALGRIND_STACK_REGISTER(stacks, stacks + STACK_BYTES - 1);
    const int second = VALGRIND_STACK_REGISTER(stacks + STACK_BYTES, stacks + 2 * STACK_BYTES - 1);
    run_fibers(stacks, stacks + STACK_BYTES);
    VALGRIND_STACK_DEREGISTER(first);
    VALGRIND_STACK_DEREGISTER(second);
    free(stacks);
}

// Its stack lies in a live frame of the thread's own, above that frame's callees.
static void reads_home(int unused) { EQUAL(READ(long, shared_locals[0]), 7); }

APART static void call_fiber(char* stack) {
    long local[100] = {7};
    shared_locals[0] = local;
    start_fiber(0, reads_home, stack);
}

SCENARIO(fiber_in_a_local_array) {
    NOT_FOR_PEER;
    char stack[STACK_BYTES];
    const int number = VALGRIND_STACK_REGISTER(stack, stack + STACK_BYTES - 1);
    call_fiber(stack);
    VALGRIND_STACK_DEREGISTER(number);
}

static void overrun(int unused) {
    char* block = malloc(3);
    WRITE(char, block + 3);  // @in_fiber
    free(block);
}

SCENARIO(fault_in_a_fiber) {
    start_fiber(0, overrun, malloc(STACK_BYTES));  // <- at in_fiber; Invalid write; 0 bytes after
}

static void* recurse(void* unused) { return (void*)depth(50); }

SCENARIO(thread_on_a_heap_stack) {
    pthread_attr_t attributes;
    pthread_t thread;
    char* stack = aligned_alloc(PAGE, 4 * STACK_BYTES);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, 4 * STACK_BYTES);
    for (int turn = 0; turn < 2; turn++) {
        EQUAL(pthread_create(&thread, &attributes, recurse, NULL), 0);
        EQUAL(join(thread), 50);
    }
    free(stack);
}

SCENARIO(stack_of_an_ended_thread_mapped_again) {
    pthread_attr_t attributes;
    pthread_t thread;
    char* stack = (char*)map(4 * STACK_BYTES, RW);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, 4 * STACK_BYTES);
    EQUAL(pthread_create(&thread, &attributes, recurse, NULL), 0);
    join(thread);
    mmap(stack, 4 * STACK_BYTES, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    for (long at = 0; at < 4 * STACK_BYTES; at += 64) READ(long, stack + at);
}
