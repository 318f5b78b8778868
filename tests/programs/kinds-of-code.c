// build: -O0 -g
// A parent and its forked child each spin in a function of their own. The parent then reads the
// clock through the vDSO, touches new pages, and runs code that it wrote itself.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
static volatile long sink;
static void spin(void) {
    for (long i = 0; i < 30000000; i++) sink += i;  // <- here
}
static void in_child(void) { spin(); }
static void in_parent(void) { spin(); }
static void read_clock(void) {
    struct timespec now;
    for (int i = 0; i < 1000000; i++) clock_gettime(CLOCK_MONOTONIC, &now);
}
static void touch_pages(void) {
    char* pages = mmap(0, 4000 << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, 4000 << 12, MADV_NOHUGEPAGE);
    for (int i = 0; i < 4000; i++) pages[i << 12] = 1;
}
static void run_generated(void) {
    // push rbp; mov rbp, rsp; again: dec rdi; jnz again; pop rbp; ret
    static const unsigned char loop[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
    void* code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop, sizeof loop);
    printf("%d %lx %zx\n", getpid(), (unsigned long)code, sizeof loop);
    ((void (*)(long))code)(100000000);
}
int main(void) {
    if (fork() == 0) {
        in_child();
        return 0;
    }
    in_parent();
    wait(0);
    read_clock();
    touch_pages();
    run_generated();
}
