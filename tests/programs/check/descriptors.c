// build: -O1 -g -w
// Leaves one descriptor open for each "open" that a line's comment has.
#include "../translator/checks.h"

#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

static void pass_descriptor(const int* ends) {
    char control[CMSG_SPACE(4)] = {};
    struct msghdr message = {NULL, 0, &(struct iovec){&(char){0}, 1}, 1, control, sizeof control};
    *CMSG_FIRSTHDR(&message) = (struct cmsghdr){CMSG_LEN(4), SOL_SOCKET, SCM_RIGHTS};
    sendmsg(ends[0], &message, 0);
    recvmsg(ends[1], &message, 0);  // open
}

// The child shares the parent's memory, but closes only its own descriptor.
static void spawn_without(int descriptor) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addclose(&actions, descriptor);
    pid_t child;
    if (posix_spawn(&child, "/no/such/program", &actions, NULL, (char*[]){"", NULL}, environ) ==
        0) {
        ending_of(child);
    }
}

int main(int count, char** words) {
    int ends[2];
    if (count > 1) {
        const int file = dup(0);  // <- opened
        close(file);              // <- closed
        close(file);              // <- again
        FAILS(fcntl(file, F_GETFD), EBADF);
        FAILS(close(900), EBADF);
        FAILS(write(file, "", 0), EBADF);  // <- used
        return 0;
    }
    const int file = open("/dev/null", O_RDONLY);  // open
    close(open("/dev/null", O_RDONLY));
    dup(file);  // open
    dup2(file, 40);
    dup3(file, 40, 0);  // open
    dup2(40, 40);
    fcntl(file, F_DUPFD_CLOEXEC, 0);  // open
    eventfd(0, 0);                    // open
    pipe(ends);                       // open
    close(ends[0]);
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);  // open open
    pass_descriptor(ends);
    dup2(file, 50), dup2(file, 60);
    close_range(50, ~0U, 0);
    close_range(40, 40, CLOSE_RANGE_CLOEXEC);
    spawn_without(file);
}
