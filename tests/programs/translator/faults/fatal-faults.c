// build: -O1
// A fault kills the process if its signal is blocked or ignored, or comes again in its handler.
#include "../checks.h"

static int* volatile nowhere;

static void leave(int number, siginfo_t* info, void* context) { _exit(9); }
static void fault_again(int number, siginfo_t* info, void* context) { *nowhere = 2; }
static void carry_on(int number, siginfo_t* info, void* context) {}

static void unhandled(void) { *nowhere = 1; }
static void jump(void) { run(nowhere); }
static void illegal(void) { __builtin_trap(); }
static void breakpoint(void) { __asm__("int3"); }
static void divide(void) { __asm__("xor %%ecx, %%ecx; div %%ecx" ::: "rax", "rcx", "rdx"); }
static void blocked(void) { handle(SIGSEGV, leave, 0), mask(SIG_BLOCK, SIGSEGV), unhandled(); }
static void blocked_jump(void) { handle(SIGSEGV, leave, 0), mask(SIG_BLOCK, SIGSEGV), jump(); }
static void blocked_illegal(void) { handle(SIGILL, leave, 0), mask(SIG_BLOCK, SIGILL), illegal(); }
static void ignored(void) { signal(SIGSEGV, SIG_IGN), unhandled(); }
static void ignored_jump(void) { signal(SIGSEGV, SIG_IGN), jump(); }
static void ignored_breakpoint(void) { signal(SIGTRAP, SIG_IGN), breakpoint(); }
static void twice(void) { handle(SIGSEGV, fault_again, 0), unhandled(); }
static void once_only(void) { handle(SIGSEGV, carry_on, SA_RESETHAND), unhandled(); }
static void missing_handler(void) { handle(SIGUSR1, (Handler*)PAGE, 0), raise(SIGUSR1); }

static void unwritable_alternate_stack(void) {
    stack_t stack = use_alternate_stack(0);
    mprotect(stack.ss_sp, stack.ss_size, PROT_READ);
    handle(SIGUSR1, leave, SA_ONSTACK);
    raise(SIGUSR1);
}

// The kernel answers a frame that it cannot write with SIGSEGV, which can be handled elsewhere.
static void unwritable_frame_is_handled(void) {
    handle(SIGSEGV, leave, 0);
    unwritable_alternate_stack();
}

static void return_without_frame(void) {
    __asm__("mov $4096, %%esp; syscall" ::"a"(SYS_rt_sigreturn));
}

int main(void) {
    void (*const segmentation_faults[])(void) = {unhandled,
                                                 jump,
                                                 blocked,
                                                 blocked_jump,
                                                 ignored,
                                                 ignored_jump,
                                                 twice,
                                                 once_only,
                                                 missing_handler,
                                                 return_without_frame,
                                                 unwritable_alternate_stack};
    for (size_t i = 0; i < COUNT(segmentation_faults); i++)
        printf("%zu: %d\n", i, in_child(segmentation_faults[i]));
    EQUAL(in_child(illegal), -SIGILL);
    EQUAL(in_child(blocked_illegal), -SIGILL);
    EQUAL(in_child(breakpoint), -SIGTRAP);
    EQUAL(in_child(ignored_breakpoint), -SIGTRAP);
    EQUAL(in_child(divide), -SIGFPE);
    EQUAL(in_child(unwritable_frame_is_handled), 9);
    puts("ok");
}
