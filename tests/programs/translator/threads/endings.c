// build: -O1
// A process ends with the status of whichever thread ends it, or with its last thread.
#include "../checks.h"

static pthread_t main_thread;

static void* spin(void* unused) {
    for (;;) continue;
}
static void* sleep_on(void* unused) {
    for (;;) pause();
}
static void* exit_all(void* unused) { exit(3); }
static void* crash(void* unused) { abort(); }
static void* give_back(void* value) { return value; }

static void* keep_starting(void* unused) {
    for (;;) join(start_thread(give_back, NULL));
}

static void* outlive_main(void* unused) {
    EQUAL(join(main_thread), 5);
    unsigned char* code = map(PAGE, RWX);
    write_return(code, 6);
    EQUAL(join(start_thread(give_back, (void*)run(code))), 6);
    puts("outlived");
    return NULL;
}

static void start_others(void) {
    start_thread(spin, NULL), start_thread(sleep_on, NULL), start_thread(keep_starting, NULL);
    usleep(2000);
}

static void main_exits(void) { start_others(), exit(2); }
static void thread_exits(void) { start_others(), start_thread(exit_all, NULL), spin(NULL); }
static void thread_crashes(void) { start_others(), start_thread(crash, NULL), pause(); }
static void only_thread_ends(void) { syscall(SYS_exit, 4); }

static void main_thread_ends(void) {
    main_thread = pthread_self();
    start_thread(outlive_main, NULL);
    pthread_exit((void*)5);
}

int main(void) {
    for (int turn = 0; turn < 3; turn++) {
        EQUAL(in_child(main_exits), 2);
        EQUAL(in_child(thread_exits), 3);
        EQUAL(in_child(thread_crashes), -SIGABRT);
        EQUAL(in_child(only_thread_ends), 4);
        EQUAL(in_child(main_thread_ends), 0);
    }
    puts("ok");
}
