// build: -O0 -g
// Does what its argument names, for the tests of check's options and of sonde-valgrind.
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void* volatile kept;
static char* volatile inside;

static void overrun(void) {
    int* scores = malloc(40);
    int last = 10;
    scores[last] = 1;  // <- overrun
    free(scores);
}

static void lose(void) {
    void* volatile block = malloc(24);  // <- lost
    block = NULL;
}

static void hold(void) {
    kept = malloc(100);
    inside = (char*)malloc(200) + 40;
}

static void print_fills(void) {
    unsigned char* block = malloc(64);
    printf("%02x\n", block[33]);
    free(block);
    printf("%02x\n", block[33]);
}

static void print_descriptors(void) {
    DIR* folder = opendir("/proc/self/fd");
    for (struct dirent* entry; (entry = readdir(folder));) {
        if (entry->d_name[0] != '.' && atoi(entry->d_name) != dirfd(folder)) puts(entry->d_name);
    }
    closedir(folder);
    fflush(stdout);
}

// One child errs after its fork, and one after executing this program.
static void start_children(char* program) {
    for (int executes = 0; executes < 2; ++executes) {
        const pid_t child = fork();
        if (child == 0) {
            if (executes) execl(program, program, "overrun", NULL);
            overrun();
            exit(0);
        }
        waitpid(child, NULL, 0);
        dprintf(1, "%d\n", child);
    }
}

int main(int argc, char** argv) {
    for (int i = 1; i < argc; ++i) {
        const char* word = argv[i];
        if (!strcmp(word, "overrun")) overrun();
        if (!strcmp(word, "lose")) lose();
        if (!strcmp(word, "hold")) hold();
        if (!strcmp(word, "fills")) print_fills();
        if (!strcmp(word, "descriptors")) print_descriptors();
        if (!strcmp(word, "children")) start_children(argv[0]);
        if (!strcmp(word, "pid")) dprintf(1, "%d\n", getpid());
        if (!strcmp(word, "abort")) abort();
        if (!strcmp(word, "fail")) return 7;
        if (!strcmp(word, "sleep")) pause();
        if (!strcmp(word, "exec")) execv(argv[i + 1], argv + i + 1);
    }
}
