// build: -O2 -g -pthread
// Forks 20 times while two other threads are inside malloc and free.
// Each child must be able to allocate, with no lock left held. Prints "ok".
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

static atomic_bool stop;

static void churn(int count) {
    for (int i = 0; i < count; i++) {
        void* volatile block = malloc(16 + i * 37 % 4000);
        CHECK(block != NULL);
        free(block);
    }
}

static void* background(void* arg) {
    while (!stop) {
        churn(5000);
        usleep(20);
    }
    return arg;
}

int main(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) CHECK(pthread_create(&threads[i], NULL, background, NULL) == 0);
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0) {
            churn(100);
            _exit(i);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child);
        CHECK(WIFEXITED(status) && WEXITSTATUS(status) == i);
    }
    stop = 1;
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    puts("ok");
}
