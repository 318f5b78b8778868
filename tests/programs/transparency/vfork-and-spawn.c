// build: -O2 -g
// Starts copies of itself with vfork+execv and with posix_spawn, and spawns a missing file.
// Exit codes must come back, and the failed spawn must itself return ENOENT. Prints "ok".
#include <err.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

extern char** environ;

static int exit_code(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

int main(int argc, char** argv) {
    if (argc == 2) return atoi(argv[1]);
    char* args[] = {argv[0], "41", NULL};
    pid_t child = vfork();
    if (child == 0) {
        execv(args[0], args);
        _exit(127);
    }
    CHECK(exit_code(child) == 41);

    args[1] = "42";
    CHECK(posix_spawn(&child, args[0], NULL, NULL, args, environ) == 0);
    CHECK(exit_code(child) == 42);
    CHECK(posix_spawn(&child, "/no/such/program", NULL, NULL, args, environ) == ENOENT);
    puts("ok");
}
