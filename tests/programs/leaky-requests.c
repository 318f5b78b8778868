// build: -O2 -g
// Usage: leaky-requests [fork | wait]. Makes 10,000 requests, in batches, and frees each without its
// 64-byte name. Keeps 1,000 other blocks. With "wait" it prints a line, and reads one, before and after.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct request {
    long fields[4];
    char* volatile name;
    long more[10];
};

static struct request* volatile batch[1000];
static void* volatile kept[1000];

__attribute__((noipa)) static void make_name(struct request* request) { request->name = calloc(1, 64); }
__attribute__((noipa)) static void keep(int i) { kept[i] = calloc(1, 64); }

static void meet(void) {
    char byte;
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    read(STDIN_FILENO, &byte, 1);
}

int main(int argc, char** argv) {
    const char* mode = argc > 1 ? argv[1] : "";
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (strcmp(mode, "fork") == 0 && fork() != 0) return wait(NULL) < 0;
    if (strcmp(mode, "wait") == 0) meet();
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 1000; i++) make_name(batch[i] = calloc(1, sizeof(struct request)));
        for (int i = 0; i < 1000; i++) free(batch[i]), batch[i] = NULL;
    }
    for (int i = 0; i < 1000; i++) keep(i);
    if (strcmp(mode, "wait") == 0) meet();
}
