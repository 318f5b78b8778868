// build: -O0 -g
// The parent keeps 1,000 bytes. Each of three children frees its copy of them and keeps 5,000.
// At the end the parent keeps 200 more.
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void* before_fork(void) { return malloc(1000); }
static void* in_child(void) { return malloc(5000); }
static void* after_fork(void) { return malloc(200); }

int main(void) {
    void* inherited = before_fork();
    for (int i = 0; i < 3; i++) {
        if (fork() != 0) continue;
        free(inherited);
        _exit(!in_child());
    }
    while (wait(NULL) > 0) continue;
    return !after_fork();
}
