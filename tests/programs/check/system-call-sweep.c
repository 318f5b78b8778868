// build: -O1 -g -w
// Makes system calls rightly, with heap blocks of just the size that each needs. Padding and unused
// fields are left undefined, and all that the kernel writes is then used.
#include "../translator/checks.h"

#include <linux/aio_abi.h>
#include <linux/capability.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <valgrind/memcheck.h>

#define NEW(type) ((type*)malloc(sizeof(type)))
#define COPY(type, ...) ((type*)memcpy(NEW(type), &(type){__VA_ARGS__}, sizeof(type)))
#define USE(start, size) (void)VALGRIND_CHECK_MEM_IS_DEFINED(start, size)
#define TRY(name, ...) syscall(SYS_##name, __VA_ARGS__)
#define CALL(name, ...) succeeded(TRY(name, __VA_ARGS__), #name, __LINE__)
// `out` is a new block of that size, which the call fills, or fills as far as its result says.
#define FILLS(size, ...) (out = malloc(size), result = CALL(__VA_ARGS__), USE(out, size))
#define COUNTS(size, ...) (out = malloc(size), result = CALL(__VA_ARGS__), USE(out, result))
// For what a kernel or a sandbox may refuse.
#define MAY_FILL(size, ...) (out = malloc(size), TRY(__VA_ARGS__) < 0 ? (void)0 : USE(out, size))

static void* out;
static long result;

static long succeeded(long value, const char* name, int line) {
    if (value < 0) err(1, "line %d: %s", line, name);
    return value;
}

static struct iovec* vector_of(void* first, size_t size, void* second, size_t second_size) {
    struct iovec items[] = {{first, size}, {second, second_size}};
    return memcpy(malloc(sizeof items), items, sizeof items);
}

static struct timespec* no_time(void) { return calloc(1, sizeof(struct timespec)); }

static void files(void) {
    char* name = strdup("file");
    const int file = CALL(openat, AT_FDCWD, name, O_RDWR | O_CREAT, 0600);
    CALL(write, file, strdup("0123456789"), 11);
    CALL(pwritev, file, vector_of(strdup("ab"), 3, NULL, 0), 2, 0, 0);
    COUNTS(20, pread64, file, out, 20, 0);
    FILLS(4, preadv2, file, vector_of(malloc(3), 3, out, 4), 2, 0, 0, 0);
    FILLS(144, stat, name, out);
    FILLS(144, lstat, name, out);
    FILLS(144, fstat, file, out);
    FILLS(144, newfstatat, file, strdup(""), out, AT_EMPTY_PATH);
    FILLS(256, statx, AT_FDCWD, name, 0, STATX_ALL, out);
    FAILS(TRY(statx, 0, NULL, 0, STATX_ALL, NULL), EFAULT);
    FILLS(sizeof(struct statfs), statfs, name, out);
    CALL(symlink, name, strdup("link"));
    COUNTS(40, readlink, strdup("link"), out, 40);
    CALL(renameat2, AT_FDCWD, strdup("link"), AT_FDCWD, strdup("moved"), 0);
    CALL(unlink, strdup("moved"));
    COUNTS(PAGE, getcwd, out, PAGE);
    COUNTS(500, getdents64, open(".", O_RDONLY), out, 500);
    struct timespec* times = malloc(2 * sizeof *times);
    times[0].tv_nsec = UTIME_NOW, times[1].tv_nsec = UTIME_OMIT;
    CALL(utimensat, file, NULL, times, 0);
    if (TRY(fsetxattr, file, strdup("user.a"), strdup("bc"), 3, 0) == 0) {
        EQUAL(TRY(fgetxattr, file, "user.a", NULL, 0), 3);
        COUNTS(9, fgetxattr, file, "user.a", out, 9);
        COUNTS(200, flistxattr, file, out, 200);
    }
    struct flock* lock = NEW(struct flock);
    lock->l_type = F_WRLCK, lock->l_whence = lock->l_start = lock->l_len = 0;
    CALL(fcntl, file, F_SETLK, lock);
    CALL(fcntl, file, F_GETLK, lock);
    EQUAL(lock->l_type, F_UNLCK);
    FILLS(8, fcntl, file, F_GETOWN_EX, out);
    FILLS(8, pipe2, out, 0);
    const int* ends = out;
    CALL(sendfile, ends[1], file, COPY(long, 0), 4);
    FILLS(4, vmsplice, ends[0], vector_of(out, 4, NULL, 0), 1, 0);
    FILLS(9, getrandom, out, 9, 0);
    MAY_FILL(4, process_vm_readv, getpid(), vector_of(out, 4, 0, 0), 1L, vector_of(name, 4, 0, 0),
             1L, 0L);
}

static void devices(void) {
    const int file = open("file", O_RDONLY), local = socket(AF_UNIX, SOCK_DGRAM, 0);
    FILLS(4, ioctl, file, FIONREAD, out);
    MAY_FILL(4, ioctl, file, _IOR('f', 1, long), out);
    TRY(ioctl, file, _IOW('?', 1, int), 1);
    struct ifreq* request = NEW(struct ifreq);
    strcpy(request->ifr_name, "lo");
    if (ioctl(local, SIOCGIFINDEX, request) == 0) USE(&request->ifr_ifindex, 4);
    const int terminal = open("/dev/ptmx", O_RDWR | O_NOCTTY);
    if (terminal < 0) return;
    FILLS(36, ioctl, terminal, TCGETS, out);
    CALL(ioctl, terminal, TCSETS, out);
    FILLS(8, ioctl, terminal, TIOCGWINSZ, out);
    FILLS(4, ioctl, terminal, TIOCGPTN, out);
    // Neither the table nor the number says what these write.
    FILLS(36, ioctl, terminal, TIOCGLCKTRMIOS, out);
    FILLS(4, ioctl, terminal, TIOCGSOFTCAR, out);
}

static void pass_descriptor(const int* ends) {
    struct msghdr* message = NEW(struct msghdr);
    message->msg_name = NULL;
    message->msg_iov = vector_of(strdup("a"), 2, strdup("bc"), 3);
    message->msg_iovlen = 2;
    message->msg_control = malloc(message->msg_controllen = CMSG_SPACE(4));
    *CMSG_FIRSTHDR(message) = (struct cmsghdr){CMSG_LEN(4), SOL_SOCKET, SCM_RIGHTS};
    *(int*)CMSG_DATA(CMSG_FIRSTHDR(message)) = 0;
    CALL(sendmsg, ends[0], message, 0);
    message->msg_control = malloc(message->msg_controllen = 100);
    message->msg_iov = vector_of(malloc(1), 1, out = malloc(9), 9);
    EQUAL(TRY(recvmsg, ends[1], message, 0), 5);
    USE(out, 4), USE(&message->msg_flags, 4), USE(message->msg_control, CMSG_LEN(4));

    struct mmsghdr* many = NEW(struct mmsghdr);
    many->msg_hdr = (struct msghdr){.msg_iov = vector_of(strdup("de"), 3, 0, 0), .msg_iovlen = 1};
    CALL(sendmmsg, ends[0], many, 1, 0);
    EQUAL(many->msg_len, 3);
    many->msg_hdr.msg_iov->iov_base = out = malloc(3);
    CALL(recvmmsg, ends[1], many, 1, 0, NULL);
    USE(out, 3);
}

static void sockets(void) {
    struct sockaddr_un* name = NEW(struct sockaddr_un);
    name->sun_family = AF_UNIX;
    strcpy(name->sun_path, "socket");
    const int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    unlink(name->sun_path);
    CALL(bind, server, name, sizeof *name);
    CALL(listen, server, 1);
    CALL(connect, client, name, sizeof *name);
    FILLS(2, accept4, server, out, COPY(int, 2), 0);
    FILLS(9, getpeername, client, out, COPY(int, 9));
    FILLS(4, getsockname, server, out, COPY(int, 4));
    FILLS(12, getsockopt, client, SOL_SOCKET, SO_PEERCRED, out, COPY(int, 12));
    CALL(setsockopt, client, SOL_SOCKET, SO_RCVTIMEO, no_time(), 16);
    struct sockaddr_in* place = NEW(struct sockaddr_in);
    place->sin_family = AF_INET, place->sin_port = place->sin_addr.s_addr = 0;
    FAILS(TRY(bind, -1, place, sizeof *place), EBADF);
    FILLS(8, socketpair, AF_UNIX, SOCK_DGRAM, 0, out);
    const int* ends = out;
    CALL(sendto, ends[0], strdup("abcdef"), 7, 0, NULL, 0);
    FILLS(3, recvfrom, ends[1], out, 3, MSG_TRUNC, NULL, NULL);
    pass_descriptor(ends);
}

static void events(void) {
    const int counter = CALL(eventfd2, 1, 0), watcher = CALL(epoll_create1, 0);
    struct pollfd* wishes = malloc(2 * sizeof *wishes);
    wishes[0].fd = counter, wishes[0].events = POLLIN, wishes[1].fd = -1;
    CALL(ppoll, wishes, 2, no_time(), calloc(8, 1), 8);
    EQUAL(wishes[0].revents + wishes[1].revents, POLLIN);
    CALL(select, counter + 1, COPY(long, 1L << counter), NULL, NULL, no_time());
    struct epoll_event* event = NEW(struct epoll_event);
    event->events = EPOLLIN, event->data.fd = counter;
    CALL(epoll_ctl, watcher, EPOLL_CTL_ADD, counter, event);
    FILLS(12, epoll_wait, watcher, out, 1, 0);
    CALL(epoll_ctl, watcher, EPOLL_CTL_DEL, counter, NEW(struct epoll_event));
    FAILS(TRY(futex, COPY(int, 0), FUTEX_WAIT_PRIVATE, 0, no_time()), ETIMEDOUT);
    CALL(futex, NEW(int), FUTEX_WAKE_PRIVATE, 1);
}

static void on_alarm(int number, siginfo_t* info, void* context) { alarm_in(1000); }

static void signals_and_time(void) {
    FILLS(32, rt_sigaction, SIGUSR1, NULL, out, 8);
    FILLS(8, rt_sigprocmask, SIG_BLOCK, COPY(long, 1 << SIGUSR1 - 1), out, 8);
    raise(SIGUSR1);
    FILLS(8, rt_sigpending, out, 8);
    FILLS(128, rt_sigtimedwait, COPY(long, 1 << SIGUSR1 - 1), out, no_time(), 8);
    stack_t* stack = NEW(stack_t);
    stack->ss_flags = SS_DISABLE;
    FILLS(24, sigaltstack, stack, out);
    FILLS(8, time, out);
    FILLS(16, gettimeofday, out, NULL);
    FILLS(16, clock_gettime, CLOCK_MONOTONIC, out);
    FILLS(32, getitimer, ITIMER_REAL, out);
    struct sigevent* notice = NEW(struct sigevent);
    notice->sigev_notify = SIGEV_NONE;
    FILLS(4, timer_create, CLOCK_MONOTONIC, notice, out);
    const int timer = *(int*)out;
    FILLS(32, timer_settime, timer, 0, calloc(32, 1), out);
    FILLS(32, timerfd_gettime, CALL(timerfd_create, CLOCK_MONOTONIC, 0), out);
    handle(SIGALRM, on_alarm, 0);
    alarm_in(1000);
    FAILS(TRY(nanosleep, COPY(struct timespec, 99), out = malloc(16)), EINTR);
    USE(out, 16);
    FAILS(TRY(clock_nanosleep, CLOCK_MONOTONIC, 0, COPY(struct timespec, 99), out = malloc(16)),
          EINTR);
    USE(out, 16);
    signal(SIGALRM, SIG_IGN);
}

static void processes(void) {
    int *in_parent = NEW(int), *in_child = NEW(int);
    const int flags = SIGCHLD | CLONE_PARENT_SETTID | CLONE_CHILD_SETTID;
    if (CALL(clone, flags, NULL, in_parent, in_child, 0L) == 0)
        _exit(*in_child == getpid() ? 0 : 1);
    FILLS(128, waitid, P_PID, *in_parent, out, WEXITED | WNOWAIT, NULL);
    int* status = NEW(int);
    FILLS(144, wait4, *in_parent, status, 0, out);
    EQUAL(*status, 0);
    CALL(prctl, PR_SET_NAME, memset(malloc(15), 'n', 15));
    FILLS(16, prctl, PR_GET_NAME, out);
    FILLS(8, arch_prctl, 0x1003, out);
    FILLS(4, getresuid, NEW(int), NEW(int), out);
    FILLS(16, prlimit64, 0, RLIMIT_NOFILE, NULL, out);
    FILLS(144, getrusage, RUSAGE_SELF, out);
    FILLS(32, times, out);
    COUNTS(1024, sched_getaffinity, 0, 1024, out);
    FILLS(48, sched_getattr, 0, out, 48, 0);
    FILLS(4, getcpu, out, NULL, NULL);
    FILLS(24, capget, COPY(struct __user_cap_header_struct, _LINUX_CAPABILITY_VERSION_3), out);
    FILLS(sizeof(struct utsname), uname, out);
    FILLS(sizeof(struct sysinfo), sysinfo, out);
    FILLS(2, mincore, map(2 * PAGE, RW), PAGE + 1L, out);
    MAY_FILL(8, get_mempolicy, NULL, out, 65L, NULL, 0L);
}

static void communication(void) {
    const int queue = msgget(IPC_PRIVATE, 0600), set = semget(IPC_PRIVATE, 3, 0600);
    const int memory = shmget(IPC_PRIVATE, PAGE, 0600);
    if (TRY(msgsnd, queue, memset(malloc(11), 1, 11), 3L, 0) == 0)
        FILLS(11, msgrcv, queue, out, 3L, 0L, 0);
    MAY_FILL(sizeof(struct msqid_ds), msgctl, queue, IPC_STAT, out);
    TRY(semop, set, COPY(struct sembuf, 0, 1), 1);
    MAY_FILL(6, semctl, set, 0, GETALL, out);
    MAY_FILL(sizeof(struct semid_ds), semctl, set, 0, IPC_STAT, out);
    MAY_FILL(sizeof(struct shmid_ds), shmctl, memory, IPC_STAT, out);
    msgctl(queue, IPC_RMID, NULL), semctl(set, 0, IPC_RMID), shmctl(memory, IPC_RMID, NULL);
}

static void asynchronous_reads(void) {
    const int file = open("file", O_RDONLY);
    aio_context_t* context = COPY(aio_context_t, 0);
    if (TRY(io_setup, 1, context) == 0) {
        char* bytes = malloc(5);
        struct iocb* request =
            COPY(struct iocb, .aio_fildes = file, .aio_buf = (long)bytes, .aio_nbytes = 5);
        CALL(io_submit, *context, 1L, COPY(struct iocb*, request));
        FILLS(32, io_getevents, *context, 1L, 1L, out, NULL);
        USE(bytes, 5);
    }
    struct io_uring_params* settings = calloc(1, sizeof *settings);
    const int ring = TRY(io_uring_setup, 4, settings);
    if (ring < 0) return;
    char* queue = mmap(NULL, PAGE, RW, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe* requests = mmap(NULL, PAGE, RW, MAP_SHARED, ring, IORING_OFF_SQES);
    requests[2] = (struct io_uring_sqe){IORING_OP_READ, .fd = file, .addr = (long)(out = malloc(5)),
                                        .len = 5};
    *(int*)(queue + settings->sq_off.array) = 2;
    *(int*)(queue + settings->sq_off.tail) = 1;
    CALL(io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0L);
    USE(out, 5);
}

int main(void) {
    files();
    devices();
    sockets();
    events();
    signals_and_time();
    processes();
    communication();
    asynchronous_reads();
    puts("ok");
}
