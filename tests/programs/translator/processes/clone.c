// build: -O1
// clone and clone3 with the flags that runtimes, sandboxes and crash reporters use.
#include "../checks.h"

#include <linux/sched.h>
#include <poll.h>

enum { STACK = 16 * PAGE };
static volatile int written, child_tid;
static unsigned char* stack;

// The child calls `body` on its new stack, and exits with its result.
long clone3_and_call(struct clone_args* arguments, size_t size, int (*body)(void*));
ASM(R"(
clone3_and_call:
    mov $435, %eax; syscall
    test %eax, %eax; jz 1f
    ret
1:  call *%rdx
    mov %eax, %edi; mov $60, %eax; syscall
)");

static int body(void* unused) {
    written = 1;
    return (size_t)((unsigned char*)__builtin_frame_address(0) - stack) < STACK ? 7 : 8;
}

static int check_own_id(void* unused) { return child_tid == gettid() ? 7 : 8; }
static int open_file(void* unused) { return dup2(1, 50), 7; }

static int has_default_action(void* unused) {
    struct sigaction action;
    sigaction(SIGUSR1, NULL, &action);
    return action.sa_handler == SIG_DFL ? 7 : 8;
}

static void ignore(int number, siginfo_t* info, void* context) {}
static int install_handler(void* unused) { return handle(SIGUSR2, ignore, 0), 7; }

static void try_clone(int (*function)(void*), int flags) {
    pid_t parent_tid = 0;
    written = 0;
    const pid_t child = clone(function, stack + STACK, flags | CLONE_PARENT_SETTID, NULL,
                              &parent_tid, NULL, &child_tid);
    EQUAL(parent_tid, child);
    EQUAL(ending_of(child), 7);
    printf("clone %x: written %d, id cleared %d\n", flags, written, child_tid == 0);
}

static void try_clone3(int (*function)(void*), long flags) {
    int descriptor = -1;
    struct clone_args arguments = {.flags = flags | CLONE_PIDFD,
                                   .pidfd = (long)&descriptor,
                                   .exit_signal = SIGCHLD,
                                   .stack = (long)stack,
                                   .stack_size = STACK};
    written = 0;
    const long child = clone3_and_call(&arguments, sizeof arguments, function);
    NEEDS(child != -ENOSYS);
    EQUAL(poll(&(struct pollfd){descriptor, POLLIN}, 1, -1), 1);
    EQUAL(ending_of(child), 7);
    printf("clone3 %lx: written %d, descriptor %d\n", flags, written, descriptor);
}

int main(void) {
    stack = map(STACK, RW);
    try_clone(body, SIGCHLD);
    try_clone(body, 0);
    try_clone(body, CLONE_VFORK | SIGCHLD);
    try_clone(body, CLONE_VM | CLONE_VFORK | SIGCHLD);
    try_clone(body, CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED);
    try_clone(check_own_id, CLONE_CHILD_SETTID | SIGCHLD);
    try_clone(check_own_id, CLONE_VM | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | SIGCHLD);
    try_clone(open_file, CLONE_FILES | SIGCHLD);
    EQUAL(close(50), 0);
    try_clone(install_handler, CLONE_VM | CLONE_SIGHAND | SIGCHLD);
    raise(SIGUSR2);

    try_clone3(body, 0);
    try_clone3(body, CLONE_VM);
    handle(SIGUSR1, ignore, 0);
    try_clone3(has_default_action, CLONE_CLEAR_SIGHAND);
    try_clone3(has_default_action, CLONE_VM | CLONE_VFORK | CLONE_CLEAR_SIGHAND);
    raise(SIGUSR1);
    const pid_t child = syscall(SYS_clone3, &(struct clone_args){.exit_signal = SIGCHLD}, 64);
    if (child == 0) _exit(7);
    EQUAL(ending_of(child), 7);
    puts("ok");
}
