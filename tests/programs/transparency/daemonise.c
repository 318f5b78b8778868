// build: -O2 -g -D_GNU_SOURCE
// Double-forks, calls setsid and chdir, closes every descriptor with close_range, then
// reopens low descriptors and allocates. Nothing may be written to the reopened files.
// The daemon reports through shared memory and the original process prints "ok".
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

enum { FILES = 16 };

static int run_daemon(void) {
    if (chdir("/") != 0 || close_range(0, ~0U, 0) != 0) return 2;
    for (int fd = 0; fd < FILES; fd++)
        if (memfd_create("log", 0) != fd) return 3;
    for (int i = 0; i < 20000; i++) {
        void* volatile block = malloc(1 + i % 500);
        free(block);
    }
    for (int fd = 0; fd < FILES; fd++)
        if (lseek(fd, 0, SEEK_END) != 0) return 4;
    return getsid(0) == getpid() ? 5 : 1;
}

int main(void) {
    int* verdict = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(verdict != MAP_FAILED);
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    if (fork() == 0) {
        if (setsid() < 0) _exit(1);
        if (fork() != 0) _exit(0);
        *verdict = run_daemon();
        exit(0);
    }
    for (int i = 0; i < 2; i++) {
        int status;
        CHECK(wait(&status) > 0 && status == 0);
    }
    if (*verdict != 1) errx(1, "daemon verdict %d", *verdict);
    puts("ok");
}
