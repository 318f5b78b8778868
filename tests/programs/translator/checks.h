// What the translator's test programs share. Each checks itself, and prints only what is the same
// in every native run. Include it first.
#pragma once
#undef _GNU_SOURCE
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s (errno %d)", __LINE__, #c, errno))
#define EQUAL(a, b) check_equal((long)(a), (long)(b), #a, __LINE__)
#define FAILS(call, error) (EQUAL(call, -1), EQUAL(errno, error))
// For what the CPU or the kernel may lack. The test is then skipped.
#define NEEDS(c) ((c) ? (void)0 : errx(77, "this machine lacks %s", #c))
#define ASM(text) __asm__(".pushsection .text\n" text "\n.popsection")
#define APART __attribute__((noipa))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define REGISTERS(context) (((ucontext_t*)(context))->uc_mcontext.gregs)

enum { PAGE = 4096, RW = PROT_READ | PROT_WRITE, RX = PROT_READ | PROT_EXEC, RWX = RW | RX };
enum { CARRY = 0x1, TRAP = 0x100, DIRECTION = 0x400, ARITHMETIC_FLAGS = 0x8d5 };

typedef void Handler(int number, siginfo_t* info, void* context);
typedef long Function(void);

static inline void check_equal(long value, long wanted, const char* name, int line) {
    if (value != wanted) errx(1, "line %d: %s is %#lx, not %#lx", line, name, value, wanted);
}

static inline unsigned char* map(size_t size, int protection) {
    void* memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return (unsigned char*)memory;
}

static inline void handle(int number, Handler* handler, int flags) {
    struct sigaction action = {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | flags;
    CHECK(sigaction(number, &action, NULL) == 0);
}

static inline stack_t use_alternate_stack(int flags) {
    stack_t stack = {map(16 * PAGE, RW), flags, 16 * PAGE};
    CHECK(sigaltstack(&stack, NULL) == 0);
    return stack;
}

static inline sigset_t only(int number) {
    sigset_t set;
    sigemptyset(&set);
    if (number) sigaddset(&set, number);
    return set;
}

static inline void mask(int how, int number) {
    sigset_t set = only(number);
    CHECK(pthread_sigmask(how, &set, NULL) == 0);
}

static inline int is_blocked(int number) {
    sigset_t set;
    pthread_sigmask(SIG_BLOCK, NULL, &set);
    return sigismember(&set, number);
}

static inline int is_pending(int number) {
    sigset_t set;
    sigpending(&set);
    return sigismember(&set, number);
}

// One SIGALRM. A handler that asks for the next makes a storm, which a lost signal ends for good.
static inline void alarm_in(long microseconds) {
    struct itimerval timer = {{0, 0}, {0, microseconds}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

static inline void alarm_soon(void) {
    static unsigned turn;
    alarm_in(1 + turn++ * 7 % 60);
}

static inline pthread_t start_thread(void* (*body)(void*), void* argument) {
    pthread_t thread;
    EQUAL(pthread_create(&thread, NULL, body, argument), 0);
    return thread;
}

static inline long join(pthread_t thread) {
    void* result;
    EQUAL(pthread_join(thread, &result), 0);
    return (long)result;
}

// The exit code, or minus the signal.
static inline int ending_of(pid_t child) {
    int status;
    EQUAL(TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static inline int in_child(void (*body)(void)) {
    fflush(stdout);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child != 0) return ending_of(child);
    struct rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    body();
    fflush(stdout);
    _exit(0);
}

// Adds a null byte, and returns the size without it.
static inline size_t read_file(const char* path, char* text, size_t room) {
    int file = open(path, O_RDONLY);
    CHECK(file >= 0);
    size_t size = 0;
    for (ssize_t got; (got = read(file, text + size, room - 1 - size)) > 0;) size += got;
    close(file);
    text[size] = 0;
    return size;
}

static inline void write_file(const char* path, const void* bytes, size_t size, int mode) {
    unlink(path);
    int file = open(path, O_WRONLY | O_CREAT, mode);
    EQUAL(write(file, bytes, size), size);
    close(file);
}

// Waits until the thread sleeps in a system call of that number.
static inline void await_system_call(pid_t thread, int number) {
    char path[64], text[256];
    snprintf(path, sizeof path, "/proc/%d/syscall", thread);
    while (read_file(path, text, sizeof text), text[0] == 'r' || atoi(text) != number) usleep(200);
}

enum { RETURN_SIZE = 6, TRANSFER_SIZE = 5, CALL = 0xe8, JUMP = 0xe9, RETURN = 0xc3 };

// Writes "mov $value, %eax; ret".
static inline void write_return(unsigned char* code, int value) {
    code[0] = 0xb8;
    memcpy(code + 1, &value, 4);
    code[5] = RETURN;
}

static inline void write_transfer(unsigned char* code, int opcode, const unsigned char* target) {
    const int distance = target - (code + TRANSFER_SIZE);
    code[0] = opcode;
    memcpy(code + 1, &distance, 4);
}

APART static long run(const void* code) { return ((Function*)code)(); }
