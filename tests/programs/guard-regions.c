// build: -O1 -g -pthread
// Gives its threads stacks as glibc does from 2.42: in one mapping, with guards that are no mappings.
// One thread loses a block and ends. Then the other prints a line and allocates for a minute at most,
// after the main thread has ended too. With an argument, the program exits instead.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { guard_install = 102, page = 4096, stack_size = 1 << 20 };

__attribute__((noipa)) static void* lose(void* unused) {
    void* volatile frame[4096];
    frame[0] = malloc(100);
    return unused;
}

__attribute__((noipa)) static void* serve(void* unused) {
    puts("ready");
    fflush(stdout);
    for (alarm(60);; usleep(1000)) {
        void* volatile block = malloc(10);
        free(block);
    }
    return unused;
}

static pthread_t start(char* stack, void* (*function)(void*)) {
    if (madvise(stack, page, guard_install) != 0) exit(77);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack + page, stack_size - page);
    pthread_t thread;
    pthread_create(&thread, &attributes, function, NULL);
    return thread;
}

int main(int argc, char** argv) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    char* stacks = mmap(NULL, 2 * stack_size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    pthread_join(start(stacks, lose), NULL);
    start(stacks + stack_size, serve);
    if (argc == 1) pthread_exit(NULL);
}
