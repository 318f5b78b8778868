// build: -O1 -g -w
#include "scenarios.h"

#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <valgrind/memcheck.h>

static int null(void) { return open("/dev/null", O_RDWR); }
static void* zeros(size_t size) { return calloc(size, 1); }

static char* freed(const char* text) {
    char* copy = strdup(text);
    free(HIDE(copy));
    return HIDE(copy);
}

static int* pair(void) {
    static int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends) == 0);
    return ends;
}

static long undefined(long value) {
    VALGRIND_MAKE_MEM_UNDEFINED(&value, sizeof value);
    return value;
}

#define FORGET(field) VALGRIND_MAKE_MEM_UNDEFINED(&(field), sizeof(field))

SCENARIO(short_buffers) {
    write(null(), zeros(8), 9);
    // <- Syscall param write(buf) points to unaddressable byte(s); 0 bytes after a block of size 8
    read(null(), zeros(8), 9);            // <- read(buf) points to unaddressable
    syscall(SYS_fstat, 0, zeros(143));    // <- fstat(buf) points to unaddressable
    syscall(SYS_pipe2, zeros(7), 0);      // <- pipe2(filedes) points to unaddressable
    ioctl(null(), TIOCGWINSZ, zeros(7));  // <- ioctl(TIOCGWINSZ) points to unaddressable
    ioctl(null(), _IOR('?', 1, char[24]), zeros(23));  // <- ioctl(generic) points to unaddressable
    poll(zeros(15), 2, 0);                             // <- poll(ufds.revents) points to
    epoll_wait(epoll_create1(0), zeros(23), 2, 0);     // <- epoll_wait(events) points to
    send(pair()[0], zeros(8), 9, 0);                   // <- socketcall.sendto(msg) points to
    recv(pair()[0], zeros(8), 9, 0);                   // <- socketcall.recvfrom(buf) points to
    socklen_t length = 9;
    getsockname(pair()[0], zeros(8), &length);  // <- socketcall.getsockname(name) points to
}

SCENARIO(bad_texts_and_vectors) {
    access(freed("/"), F_OK);  // <- access(pathname) points to unaddressable; 0 bytes inside
    struct iovec items[] = {{zeros(4), 4}, {zeros(4), 5}};
    writev(null(), items, 2);     // <- writev(vector[...]) points to unaddressable
    readv(null(), zeros(31), 2);  // <- readv(vector) points to unaddressable
    struct mmsghdr message = {{.msg_iov = items, .msg_iovlen = 2}};
    sendmsg(pair()[0], &message.msg_hdr, 0);  // <- sendmsg(msg.msg_iov[1]) points to unaddressable
    recvmsg(pair()[0], &message.msg_hdr, 0);  // <- recvmsg(msg.msg_iov[1]) points to unaddressable
    sendmmsg(pair()[0], &message, 1, 0);      // <- sendmsg(mmsg[0].msg_hdr.msg_iov[1]) points to
    char* words[] = {"program", freed("word"), NULL};
    execve("/no/such/program", words, environ);  // <- execve(argv[i]) points to unaddressable
}

SCENARIO(unmapped_buffers) {
    unsigned char* pages = map(2 * PAGE, RW);
    memset(pages, 'a', PAGE);
    munmap(pages + PAGE, PAGE);
    write(null(), pages, PAGE);
    write(null(), pages, PAGE + 1);      // <- write(buf) points to unaddressable
    write(null(), NULL, 1);              // <- write(buf) points to unaddressable; Address 0x0
    write(null(), (void*)-1, 2);         // <- write(buf) points to unaddressable
    read(null(), pages, SIZE_MAX);       // <- read(buf) points to unaddressable
    chdir((char*)pages + PAGE - 3);      // <- chdir(path) points to unaddressable
    sendmsg(pair()[0], (void*)PAGE, 0);  // <- sendmsg(msg) points to unaddressable
}

SCENARIO(undefined_buffers) {
    char* text = strcpy(malloc(8), "abc");
    write(null(), text, 4);
    write(null(), text, 5);  // <- Syscall param write(buf) points to uninitialised; 4 bytes inside
    FORGET(text[3]);
    access(text, F_OK);  // <- access(pathname) points to uninitialised
    struct sockaddr_un name = {AF_UNIX, "absent"};
    FORGET(name.sun_path[2]);
    connect(pair()[0], &name, sizeof name);  // <- socketcall.connect(serv_addr.sun_path) points to
    struct sockaddr_in place = {AF_INET};
    FORGET(place.sin_port);
    bind(-1, &place, sizeof place);  // <- socketcall.bind(my_addr.sin_port) points to uninitialised
    struct pollfd wish = {0};
    FORGET(wish.events);
    poll(&wish, 1, 0);  // <- poll(ufds.events) points to uninitialised
    struct epoll_event event = {};
    FORGET(event.events);
    epoll_ctl(-1, EPOLL_CTL_ADD, 0, &event);  // <- epoll_ctl(event) points to uninitialised
    struct sigaction action = {};
    FORGET(action.sa_mask);
    sigaction(SIGUSR2, &action, NULL);  // <- rt_sigaction(act->sa_mask) points to uninitialised
}

SCENARIO(undefined_arguments) {
    static int word;
    syscall(SYS_close, undefined(-1));  // <- Syscall param close(fd) contains uninitialised
    syscall(SYS_getpid, undefined(0), undefined(0));
    syscall(SYS_openat, AT_FDCWD, "absent", O_RDONLY, undefined(0));
    syscall(SYS_openat, AT_FDCWD, "new", O_CREAT, undefined(0600));  // <- openat(mode) contains
    syscall(SYS_fcntl, 0, F_GETFD, undefined(0));
    syscall(SYS_fcntl, 0, F_SETFD, undefined(0));  // <- fcntl(arg) contains
    syscall(SYS_futex, &word, FUTEX_WAKE, 1, undefined(0), undefined(0), undefined(0));
    syscall(SYS_futex, &word, FUTEX_WAKE, undefined(1));  // <- futex(val) contains
    syscall(SYS_mremap, map(PAGE, RW), PAGE, PAGE, 0, undefined(0));
}

SCENARIO(only_what_was_written_is_defined) {
    const int* ends = pair();
    char *first = malloc(2), *second = malloc(4);
    write(ends[0], "abc", 3);
    EQUAL(readv(ends[1], (struct iovec[]){{first, 2}, {second, 4}}, 2), 3);
    VALGRIND_CHECK_MEM_IS_DEFINED(first, 2);
    VALGRIND_CHECK_MEM_IS_DEFINED(second, 4);  // <- Uninitialised byte(s) found; 1 bytes inside
    char* failed = malloc(4);
    FAILS(read(ends[1], failed, 4), EAGAIN);
    VALGRIND_CHECK_MEM_IS_DEFINED(failed, 4);  // <- Uninitialised byte(s) found; 0 bytes inside
    struct timespec* rest = malloc(sizeof *rest);
    nanosleep(&(struct timespec){0, 1}, rest);
    VALGRIND_CHECK_VALUE_IS_DEFINED(*rest);  // <- Uninitialised byte(s) found
}
