// build: -O1
// What libc builds on a thread's kernel state: robust mutexes, a change of user in every thread,
// timers that call back, names and /proc's list of threads.
#include "../checks.h"

#include <dirent.h>
#include <semaphore.h>
#include <time.h>

static pthread_mutex_t robust;
static sem_t done;
static volatile int is_over;

static void* lock_and_end(void* unused) { return (void*)(long)pthread_mutex_lock(&robust); }
static void call_back(union sigval unused) { sem_post(&done); }

static void* spin(void* unused) {
    while (!is_over) continue;
    return (void*)syscall(SYS_getegid);
}

static int thread_count(void) {
    int count = -2;
    for (DIR* folder = opendir("/proc/self/task"); readdir(folder);) count++;
    return count;
}

int main(void) {
    EQUAL(thread_count(), 1);
    const pthread_t spinner = start_thread(spin, NULL);
    EQUAL(thread_count(), 2);
    char name[16];
    EQUAL(pthread_setname_np(spinner, "spinner"), 0);
    CHECK(pthread_getname_np(spinner, name, sizeof name) == 0 && strcmp(name, "spinner") == 0);
    const gid_t group = geteuid() == 0 ? 65534 : getegid();
    EQUAL(setegid(group), 0);
    is_over = 1;
    EQUAL(join(spinner), group);

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    EQUAL(join(start_thread(lock_and_end, NULL)), 0);
    EQUAL(pthread_mutex_lock(&robust), EOWNERDEAD);

    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = call_back};
    CHECK(sem_init(&done, 0, 0) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000}}, NULL) == 0);
    EQUAL(sem_wait(&done), 0);
    puts("ok");
}
