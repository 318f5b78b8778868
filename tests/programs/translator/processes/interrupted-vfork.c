// build: -O1
// Ctrl-C kills a child of vfork while it runs code for the first time. Its parent goes on.
#include "../checks.h"

enum { CHILDREN = 40 };
static volatile pid_t running;

static void* interrupt_each(void* unused) {
    for (int i = 0; i < CHILDREN; i++) {
        while (!running) usleep(50);
        const pid_t child = running;
        running = 0;
        kill(child, SIGINT);
    }
    return NULL;
}

APART static void keep_writing_code(unsigned char* code) {
    running = getpid();
    for (int value = 0;; value++) write_return(code, value), run(code);
}

int main(void) {
    signal(SIGINT, SIG_DFL);
    unsigned char* code = map(PAGE, RWX);
    const pthread_t thread = start_thread(interrupt_each, NULL);
    for (int i = 0; i < CHILDREN; i++) {
        const pid_t child = vfork();
        if (child == 0) keep_writing_code(code);
        EQUAL(ending_of(child), -SIGINT);
    }
    join(thread);
    puts("ok");
}
