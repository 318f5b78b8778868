// build: -O2 -g -pthread
// plugin: -O2 -g -shared -fPIC -DPLUGIN
// Reaches `visit` a known number of times, in the way that its second argument names, and checks
// that it was not disturbed.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))
#define CHECK(condition) ((condition) ? (void)0 : exit(__LINE__))

static _Atomic long visits, signals;

#ifdef PLUGIN
APART void in_plugin(void) { visits++; }
__attribute__((constructor)) static void on_load(void) { in_plugin(); }
#else

APART void visit(int argument) { visits += argument; }
// A comment has no code.  // <- empty
static inline __attribute__((always_inline)) void tally(void) {
    visit(1);  // <- inlined
}
APART void left(void) { tally(), signals++; }
APART void right(void) { tally(), signals += 2; }

static void* racer(void* rounds) {
    for (long i = 0; i != (long)rounds; i++) visit(1);
    return NULL;
}

static void race(long rounds) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, racer, (void*)rounds);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}

static void count_signal(int number) { signals += number != 0; }
static void visit_on_signal(int number) { visit(number != 0); }

static void await(pid_t child) {
    int status = 1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void* forker(void* rounds) {
    for (long i = 0; i != (long)rounds; i++) {
        const pid_t child = fork();
        if (child == 0) visit(1), _exit(0);
        await(child);
    }
    return NULL;
}

static void* exec_once(void* words) {
    execl("/proc/self/exe", ((char**)words)[0], "", "once", NULL);
    return NULL;
}

int main(int count, char** words) {
    const char* how = words[count - 1];
    pthread_t thread;
    if (strcmp(how, "once") == 0) visit(1);
    if (strcmp(how, "race") == 0) race(2000), CHECK(visits == 8000);
    if (strcmp(how, "inlined") == 0) left(), right(), right();
    if (strcmp(how, "timer") == 0) {
        signal(SIGALRM, count_signal);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
        race(500);
        CHECK(visits == 2000);
    }
    if (strcmp(how, "traps") == 0) {
        signal(SIGTRAP, count_signal);
        for (int i = 0; i < 10; i++) {
            visit(1);
            raise(SIGTRAP);
            __asm__ volatile("int3");
        }
        CHECK(signals == 20);
    }
    if (strcmp(how, "handler") == 0) {
        signal(SIGTRAP, visit_on_signal);
        for (int i = 0; i < 10; i++) raise(SIGTRAP);
        CHECK(visits == 10);
    }
    if (strcmp(how, "blocked") == 0) {
        sigset_t mask, old;
        sigfillset(&mask);
        signal(SIGTRAP, count_signal);
        sigprocmask(SIG_BLOCK, &mask, &old);
        visit(1);
        sigprocmask(SIG_SETMASK, &old, &mask);
        raise(SIGTRAP);
        CHECK(sigismember(&mask, SIGTRAP) && signals == 1);
    }
    if (strcmp(how, "ignored") == 0) signal(SIGTRAP, SIG_IGN), visit(1), raise(SIGTRAP);
    if (strcmp(how, "reset") == 0) {
        signal(SIGTRAP, count_signal), visit(1), signal(SIGTRAP, SIG_DFL), visit(1);
        CHECK(signal(SIGTRAP, SIG_DFL) == SIG_DFL);
    }
    if (strcmp(how, "family") == 0) {
        pid_t child = fork();
        if (child == 0) visit(1), _exit(0);
        await(child);
        if ((child = vfork()) == 0) visit(1), exec_once(words);
        await(child);
        visit(1);
        pthread_create(&thread, NULL, exec_once, words);
        pause();
    }
    if (strcmp(how, "forks") == 0) {
        pthread_create(&thread, NULL, racer, (void*)-1L);
        forker((void*)200);
    }
    for (int i = 0; strcmp(how, "plugin") == 0 && i < 3; i++) {
        void* plugin = dlopen(words[1], RTLD_NOW);
        ((void (*)(void))dlsym(plugin, "in_plugin"))();
        dlclose(plugin);
    }
    if (strcmp(how, "forks-forever") == 0) pthread_create(&thread, NULL, forker, (void*)-1L);
    if (strstr(how, "forever") != NULL) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        printf("%d\n", getpid());
        fflush(stdout);
        race(-1);
    }
    return strcmp(how, "once") == 0 && count == 4 ? atoi(words[2]) : 0;
}
#endif
