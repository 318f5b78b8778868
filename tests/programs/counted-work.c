// build: -O2 -pthread -D_GNU_SOURCE
// Does known work. Each of three threads takes 2,000 page faults in its own code and 1,000 in the
// kernel's, and sleeps 100 times. One of the three is started late, and a child does the same.
// With an argument, it prints its process id and waits for a line before the work. It then prints
// "done", and keeps its threads until its standard input ends.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, OWN = 2000, KERNELS = 1000, SLEEPS = 100 };
static pthread_barrier_t go, done;

static void work(void) {
    char* pages = mmap(NULL, (OWN + KERNELS) * PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, (OWN + KERNELS) * PAGE, MADV_NOHUGEPAGE);
    for (int i = 0; i < OWN; i++) ((volatile char*)pages)[i * PAGE] = 1;
    if (read(open("/dev/zero", O_RDONLY), pages + OWN * PAGE, KERNELS * PAGE) < 0) _exit(1);
    for (int i = 0; i < SLEEPS; i++) usleep(1000);
}

static void* worker(void* waits) {
    if (waits) pthread_barrier_wait(&go);
    work();
    pthread_barrier_wait(&done);
    for (;;) pause();
}

int main(int argc, char** argv) {
    pthread_t thread;
    pthread_barrier_init(&go, NULL, 2);
    pthread_barrier_init(&done, NULL, 3);
    pthread_create(&thread, NULL, worker, argv);
    if (argc > 1) {
        printf("%d\n", getpid());
        fflush(stdout);
        getchar();
    }
    if (fork() == 0) {
        work();
        _exit(0);
    }
    pthread_create(&thread, NULL, worker, NULL);
    pthread_barrier_wait(&go);
    work();
    pthread_barrier_wait(&done);
    wait(NULL);
    if (argc > 1) {
        puts("done");
        fflush(stdout);
        while (getchar() != EOF) continue;
    }
}
