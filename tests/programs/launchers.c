// build: -O0 -g -D_GNU_SOURCE
// Usage: launchers WAY PROGRAM. Runs the program in one of libc's ways, and passes its status on.
// The ways with a p look for it on the PATH. Beforehand, before_launch keeps 777 bytes.
#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define WAY(name) if (strcmp(argv[1], name) == 0)

static void* before_launch(void) { return malloc(777); }

static int await_child(void) {
    int status;
    if (wait(&status) < 0) err(99, "wait");
    return WEXITSTATUS(status);
}

int main(int argc, char** argv) {
    if (argc != 3 || !before_launch()) return 99;
    char *path = argv[2], *name = basename(path), *words[] = {name, NULL}, *nothing[] = {NULL};
    pid_t pid;
    setenv("PATH", dirname(strdupa(path)), 1);

    WAY("system") return WEXITSTATUS(system(name));
    WAY("popen") return WEXITSTATUS(pclose(popen(name, "r")));
    WAY("posix_spawn") return posix_spawn(&pid, path, NULL, NULL, words, nothing) ?: await_child();
    WAY("posix_spawnp") return posix_spawnp(&pid, name, NULL, NULL, words, environ) ?: await_child();
    WAY("fork") return fork() == 0 ? execv(path, words) : await_child();
    WAY("vfork") {
        if (vfork() == 0) _exit(execv(path, words));
        return await_child();
    }
    WAY("execl") execl(path, name, NULL);
    WAY("execle") execle(path, name, NULL, nothing);
    WAY("execlp") execlp(name, name, NULL);
    WAY("execv") execv(path, words);
    WAY("execve") execve(path, words, nothing);
    WAY("execvp") execvp(name, words);
    WAY("execvpe") execvpe(name, words, nothing);
    WAY("execveat") execveat(AT_FDCWD, path, words, environ, 0);
    WAY("fexecve") fexecve(open(path, O_RDONLY), words, environ);
    WAY("second_try") execv("/no/such/program", words), execv(path, words);
    err(99, "%s", argv[1]);
}
