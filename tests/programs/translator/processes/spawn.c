// build: -O1
// Threads start programs at the same time with posix_spawn, system and popen. It does not leak.
#include "../checks.h"

#include <spawn.h>

static void* launch(void* unused) {
    for (int turn = 0; turn < 2; turn++) {
        pid_t child;
        char *words[] = {"sh", "-c", "echo $0; exit 3", "spawned", NULL}, line[64] = "";
        EQUAL(posix_spawn(&child, "/missing", NULL, NULL, words, environ), ENOENT);
        int ends[2];
        CHECK(pipe2(ends, O_CLOEXEC) == 0);
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, ends[1], 1);
        posix_spawn_file_actions_addclosefrom_np(&actions, 3);
        posix_spawn_file_actions_addchdir_np(&actions, "/");
        posix_spawnattr_t attributes;
        posix_spawnattr_init(&attributes);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
        EQUAL(posix_spawnp(&child, "sh", &actions, &attributes, words, environ), 0);
        CHECK(read(ends[0], line, sizeof line) == 8 && strcmp(line, "spawned\n") == 0);
        EQUAL(ending_of(child), 3);
        close(ends[0]), close(ends[1]);

        EQUAL(system("kill -TERM $$"), SIGTERM);
        FILE* output = popen("echo piped", "re");
        CHECK(fgets(line, sizeof line, output) && strcmp(line, "piped\n") == 0);
        EQUAL(pclose(output), 0);
    }
    return NULL;
}

static long megabytes_mapped(void) {
    char text[256];
    read_file("/proc/self/statm", text, sizeof text);
    return atol(text) / 256;
}

static void fail_often(void) {
    pid_t child;
    for (int i = 0; i < 100; i++)
        EQUAL(posix_spawn(&child, "/missing", NULL, NULL, (char*[]){"x", NULL}, environ), ENOENT);
}

int main(void) {
    const pthread_t threads[] = {start_thread(launch, NULL), start_thread(launch, NULL)};
    launch(NULL);
    join(threads[0]), join(threads[1]);
    fail_often();
    const long before = megabytes_mapped();
    fail_often();
    CHECK(megabytes_mapped() < 2 * before);
    puts("ok");
}
