// build: -O1 -g -pthread -fno-optimize-sibling-calls
// Usage: crashes WAY. Dies of a signal within `fail`. With "look", it prints what it sees of its
// signal actions and signal stacks instead. With "roomy-handler", it only handles a signal.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define WAY(name) (strcmp(way, name) == 0)

static const char* way;
static void (*volatile nothing)(void);
static int* volatile nowhere = (int*)0x1234;
static volatile int zero;

__attribute__((noipa)) static int recurse(int depth) {
    volatile char frame[256];
    frame[0] = depth;
    return recurse(depth + 1) + frame[0];
}

static void reset_and_raise(int number) { signal(number, SIG_DFL), raise(number); }
static void just_return(int number) {}
static void leave(int number) { _exit(42); }

static void use_much_stack(int number) {
    volatile char frame[400000];
    for (int i = sizeof frame - 1; i >= 0; i -= 512) frame[i] = 1;
}

static void handle(int number, void (*handler)(int), int flags) {
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

__attribute__((noipa)) static void* fail(void* unused) {
    if (WAY("abort") || WAY("handled-abort")) abort();
    if (WAY("null-call")) nothing();
    if (WAY("divide")) zero = 7 / zero;
    if (WAY("illegal")) __builtin_trap();
    if (strstr(way, "overflow")) recurse(0);
    *nowhere = 1;
    return unused;
}

static void* look(void* unused) {
    stack_t stack;
    sigaltstack(NULL, &stack);
    printf("%p %zu %d\n", stack.ss_sp, stack.ss_size, stack.ss_flags);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        printf("%d %p %x\n", number, action.sa_handler, action.sa_flags);
    }
    return unused;
}

int main(int argc, char** argv) {
    pthread_t thread;
    int status;
    way = argv[1];
    if (WAY("look")) {
        look(NULL);
        pthread_create(&thread, NULL, look, NULL);
        pthread_join(thread, NULL);
        printf("%p %p\n", signal(SIGSEGV, SIG_DFL), sysv_signal(SIGBUS, SIG_DFL));
        return look(NULL) != NULL;
    }
    if (WAY("roomy-handler")) return handle(SIGUSR1, use_much_stack, SA_ONSTACK), raise(SIGUSR1);
    if (WAY("reraise")) handle(SIGSEGV, reset_and_raise, 0);
    if (WAY("one-shot")) handle(SIGSEGV, just_return, SA_RESETHAND);
    if (WAY("handled-abort")) handle(SIGABRT, just_return, 0);
    if (WAY("handled")) handle(SIGSEGV, leave, 0);
    if (WAY("child") && fork() != 0) return wait(&status), WTERMSIG(status);
    if (WAY("thread-overflow")) {
        pthread_create(&thread, NULL, fail, NULL);
        pthread_join(thread, NULL);
    }
    return fail(NULL) != NULL;
}
