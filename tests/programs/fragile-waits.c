// build: -O0 -g -pthread
// Waits that a ptrace stop would cut short or prolong. Exits with 0 if each ends as it should.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

static void* read_eight(void* descriptor) {
    char bytes[8];
    if (read(*(int*)descriptor, bytes, sizeof bytes) != sizeof bytes) exit(1);
    return NULL;
}

static void await_events(void) {
    struct epoll_event event;
    if (epoll_wait(epoll_create1(0), &event, 1, 300) != 0) exit(2);
}

int main(void) {
    int sockets[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVLOWAT, &(int){8}, sizeof(int));

    const int keyboard = posix_openpt(O_RDWR | O_NOCTTY);
    unlockpt(keyboard);
    int terminal = open(ptsname(keyboard), O_RDWR | O_NOCTTY);
    struct termios settings;
    tcgetattr(terminal, &settings);
    cfmakeraw(&settings);
    settings.c_cc[VMIN] = 8;
    tcsetattr(terminal, TCSANOW, &settings);

    pthread_t readers[2];
    if (write(sockets[1], "half", 4) + write(keyboard, "half", 4) != 8) return 3;
    pthread_create(&readers[0], NULL, read_eight, &sockets[0]);
    pthread_create(&readers[1], NULL, read_eight, &terminal);
    await_events();
    if (write(sockets[1], "rest", 4) + write(keyboard, "rest", 4) != 8) return 3;
    return pthread_join(readers[0], NULL) + pthread_join(readers[1], NULL);
}
