// build: -O1 -g -pthread
// Serves each of N requests in a new thread or process, and keeps one block in every thousand.
// After each round it prints a line, and waits for one.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void *volatile block;

static void *serve(void *keeps) {
    for (size_t size = 8; size < 4096; size *= 2) free(block = malloc(size));
    if (keeps) block = malloc(777);
    return NULL;
}

int main(int count, char **words) {
    if (count != 3) return 2;
    do {
        for (long i = 0; i < atol(words[2]); ++i) {
            if (strcmp(words[1], "threads") == 0) {
                pthread_t thread;
                pthread_create(&thread, NULL, serve, (void *)(long)(i % 1000 == 0));
                pthread_join(thread, NULL);
            } else if (fork() == 0) {
                serve(NULL);
                _exit(0);
            } else {
                wait(NULL);
            }
        }
        puts("served");
        fflush(stdout);
    } while (getchar() != EOF);
}
