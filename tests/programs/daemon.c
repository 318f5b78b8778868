// build: -O0 -g -D_GNU_SOURCE
// Starts a daemon and exits with 3. The daemon writes its id to the file "pid", closes every
// descriptor, and waits for the file "go" (a minute at most). Then it keeps 4,321 bytes in serve,
// creates the file "done" and exits.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void* serve(void) {
    // More events than a ring holds.
    for (int i = 0; i < 500000; i++) free(malloc(8));
    return malloc(4321);
}

int main(void) {
    if (fork() != 0) return 3;
    setsid();
    if (fork() != 0) _exit(0);
    close_range(0, ~0U, 0);
    dprintf(creat("pid.new", 0644), "%d", getpid());
    rename("pid.new", "pid");
    for (int i = 0; i < 6000 && access("go", F_OK) != 0; i++) usleep(10000);
    return !serve() || creat("done", 0644) < 0;
}
