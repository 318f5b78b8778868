// build: -O0 -g -pthread
// Allocations are counted exactly, so every figure that the terminal browser shows is known: 600 in
// the main thread, 300 in the thread "helper", and 100 in a child.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void take(void) { free(malloc(100)); }

static void in_main(void) {
    for (int i = 0; i < 200; i++) free(malloc(10));  // <- second
    // An escape sequence stands here: @
    for (int i = 0; i < 300; i++) take();           // <- first
    for (int i = 0; i < 100; i++) free(malloc(1));  // <- third
}

static void* in_thread(void* nothing) {
    prctl(PR_SET_NAME, "helper");
    for (int i = 0; i < 300; i++) take();
    return nothing;
}

static void in_child(void) {
    for (int i = 0; i < 100; i++) take();
}

int main(void) {
    if (fork() == 0) {
        in_child();
        return 0;
    }
    wait(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    in_main();
    return pthread_join(thread, NULL);
}
