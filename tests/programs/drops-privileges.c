// build: -O0 -g -D_GNU_SOURCE
// A server that starts as root and becomes nobody. It then keeps 100 bytes in as_nobody, 200 in a
// forked worker and 300 in a new thread, and at last runs its arguments.
#include <err.h>
#include <grp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void* as_nobody(void) { return malloc(100); }
static void* in_worker(void) { return malloc(200); }
static void* in_thread(void* unused) { return malloc(300); }

int main(int argc, char** argv) {
    if (argc < 2 || setgroups(0, NULL) || setgid(65534) || setuid(65534)) err(1, "setuid");
    as_nobody();
    if (fork() == 0) _exit(!in_worker());
    wait(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) _exit(execvp(argv[1], argv + 1));
    int status;
    return wait(&status) < 0 || status != 0;
}
