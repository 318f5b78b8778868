// build: -O1
// Children are killed at any point of their start, work or exec, and many live at once.
#include "../checks.h"

enum { CHILDREN = 40 };

static void work(int way) {
    if (way == 0) execl("/bin/sleep", "sleep", "1000", NULL);
    for (int i = 0; way == 1; i++) {
        unsigned char* code = map(PAGE, RWX);
        write_return(code, i);
        EQUAL(run(code), i);
    }
    pause();
}

int main(void) {
    pid_t children[CHILDREN];
    for (int i = 0; i < CHILDREN; i++) {
        if ((children[i] = fork()) == 0) work(i % 3);
        usleep(i * 100);
        if (i % 3 != 2) kill(children[i], i % 2 ? SIGKILL : SIGTERM);
    }
    for (int i = 0; i < CHILDREN; i++) {
        if (i % 3 == 2) kill(children[i], i % 2 ? SIGKILL : SIGTERM);
        EQUAL(ending_of(children[i]), i % 2 ? -SIGKILL : -SIGTERM);
    }
    puts("ok");
}
