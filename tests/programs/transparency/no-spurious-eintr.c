// build: -O2 -g -pthread
// Blocks in nanosleep, epoll_wait, poll and select between bursts of work, while another
// thread burns CPU. No signal is ever sent, so no call may fail with EINTR. Prints "ok".
#include <err.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

static atomic_bool stop;

static void burn(void) {
    for (volatile int i = 0; i < 100000; i++) continue;
}

static void* background(void* arg) {
    while (!stop) {
        burn();
        CHECK(usleep(1) == 0);
    }
    return arg;
}

int main(void) {
    int ends[2], epoll = epoll_create1(0);
    CHECK(epoll >= 0 && pipe(ends) == 0);
    struct epoll_event event = {.events = EPOLLIN};
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, background, NULL) == 0);
    for (int i = 0; i < 12; i++) {
        burn();
        CHECK(nanosleep(&(struct timespec){0, 2000000}, NULL) == 0);
        burn();
        CHECK(epoll_wait(epoll, &event, 1, 2) == 0);
        burn();
        CHECK(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 2) == 0);
        burn();
        CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 2000}) == 0);
    }
    stop = 1;
    pthread_join(thread, NULL);
    puts("ok");
}
