// build: -O2 -g -D_GNU_SOURCE
// Inspects errno, argv, /proc/self/exe, /proc/self/cmdline and the signal state.
// It expects no arguments, no signal handlers, no blocked signals and no alternate stack,
// and errno untouched by successful allocation. Prints "ok".
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

int main(int argc, char** argv) {
    volatile int* error = &errno;
    CHECK(*error == 0);
    for (int i = 0; i < 2000; i++) {
        *error = EDOM;
        void* volatile block = malloc(1 + i * 13);
        free(block);
        CHECK(*error == EDOM);
    }

    CHECK(argc == 1 && argv[1] == NULL);
    char self[PATH_MAX], link[PATH_MAX] = "", cmdline[PATH_MAX] = "";
    CHECK(realpath(argv[0], self) != NULL);
    CHECK(readlink("/proc/self/exe", link, sizeof link - 1) > 0 && strcmp(link, self) == 0);
    CHECK(strcmp((const char*)getauxval(AT_EXECFN), argv[0]) == 0);
    struct stat by_name, by_proc;
    CHECK(stat(self, &by_name) == 0 && fstat(open("/proc/self/exe", O_RDONLY), &by_proc) == 0);
    CHECK(by_name.st_ino == by_proc.st_ino);
    ssize_t length = read(open("/proc/self/cmdline", O_RDONLY), cmdline, sizeof cmdline - 1);
    CHECK(length == (ssize_t)strlen(argv[0]) + 1 && strcmp(cmdline, argv[0]) == 0);

    sigset_t blocked;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0);
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action;
        CHECK(sigismember(&blocked, number) != 1);
        if (sigaction(number, NULL, &action) == 0)
            CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
    }
    stack_t alternate;
    CHECK(sigaltstack(NULL, &alternate) == 0 && alternate.ss_flags == SS_DISABLE);
    puts("ok");
}
