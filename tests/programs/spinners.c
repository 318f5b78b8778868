// build: -O2 -g -pthread
// Usage: spinners WAY. Uses 100 ms of CPU time in `little`, and 300 ms in `much`, which runs as WAY
// says. With "attach", it prints a line and waits for one before and after that.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? 0 : (printf("failed: %s\n", #condition), exit(1), 0))
#define WAY(name) (strcmp(argv[1], name) == 0)

static long cpu_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

__attribute__((always_inline)) static inline void spin(long milliseconds) {
    for (const long end = cpu_microseconds() + milliseconds * 1000; cpu_microseconds() < end;)
        for (volatile int i = 0; i < 100000; i++) {
        }
}

__attribute__((noipa)) static void little(void) { spin(100); }
__attribute__((noipa)) static void much(long milliseconds) { spin(milliseconds); }

__attribute__((noipa)) static int descend(int depth) {
    volatile char frame[1024];
    frame[0] = 1;
    if (depth == 0) return much(300), 0;
    return descend(depth - 1) + frame[0];
}

static void* work(void* milliseconds) { return much((long)milliseconds), NULL; }
static void* work_deep(void* unused) { return descend(200), unused; }
static int work_c11(void* unused) { return much(300), -7; }
static void work_in_handler(int number) { much(300); }
static void work_on_timer(union sigval unused) { much(300), exit(0); }

static void* work_until_cancelled(void* is_done) {
    much(300);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (*(volatile int*)is_done = 1;;) {
    }
}

static void take_turn(void) {
    puts("ready");
    fflush(stdout);
    getchar();
}

// The least that lets an empty handler run, above a page that faults.
static void use_small_signal_stack(size_t size) {
    char* pages = mmap(NULL, 4096 + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + 4096, size, PROT_READ | PROT_WRITE);
    sigaltstack(&(stack_t){.ss_sp = pages + 4096, .ss_size = size}, NULL);
}

int main(int argc, char** argv) {
    pthread_t thread;
    void* result;
    int status = 0;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (WAY("attach")) take_turn();
    little();
    if (WAY("thread") || WAY("attach") || WAY("setuid") || WAY("deep-thread")) {
        pthread_create(&thread, NULL, WAY("deep-thread") ? work_deep : work, (void*)300);
        for (int i = 0; WAY("setuid") && i < 20; i++) CHECK(setuid(getuid()) == 0 && !usleep(5000));
        pthread_join(thread, NULL);
    } else if (WAY("brief-threads")) {
        for (int i = 0; i < 30; i++) {
            pthread_create(&thread, NULL, work, (void*)10);
            pthread_join(thread, NULL);
        }
        printf("%ld\n", clock() * 1000);  // Nanoseconds in all.
    } else if (WAY("c11")) {
        thrd_t other;
        CHECK(thrd_create(&other, work_c11, NULL) == thrd_success);
        CHECK(thrd_join(other, &status) == thrd_success && status == -7);
    } else if (WAY("cancel")) {
        static volatile int is_done;
        pthread_create(&thread, NULL, work_until_cancelled, (void*)&is_done);
        while (!is_done) usleep(1000);
        pthread_cancel(thread);
        CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    } else if (WAY("fork")) {
        if (fork() == 0) much(300), _exit(0);
        CHECK(wait(&status) > 0 && status == 0);
    } else if (WAY("masked")) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, NULL);
        much(300);
    } else if (WAY("handler")) {
        struct sigaction action = {.sa_handler = work_in_handler};
        sigfillset(&action.sa_mask);
        sigaction(SIGUSR1, &action, NULL);
        raise(SIGUSR1);
    } else if (WAY("timer-thread")) {  // The C library starts this thread by itself.
        timer_t timer;
        struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                                 .sigev_notify_function = work_on_timer};
        timer_create(CLOCK_MONOTONIC, &event, &timer);
        timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000}}, NULL);
        pause();
    } else if (WAY("signal-stack")) {
        use_small_signal_stack(atoi(argv[2]));
        descend(200);
    } else if (WAY("deep")) {
        descend(200);
    } else {
        much(300);
    }
    if (WAY("attach")) take_turn();
    return 0;
}
