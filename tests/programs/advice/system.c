// build: -O2 -g -pthread -D_GNU_SOURCE
// Costly uses of the C library and the kernel. See habits.h.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "habits.h"

enum { node_count = 4000, node_size = 200 };

NOINLINE void make_nodes(void) {
    static char pool[node_count][node_size];
    static char* volatile nodes[node_count];
    for (int i = 0; i < node_count; ++i) {
        nodes[i] = mended ? pool[i] : malloc(node_size);  // <- allocator
        nodes[i][0] = 1;
    }
    for (int i = 0; !mended && i < node_count; ++i) free(nodes[i * 7 % node_count]);
    work(20000);
}

NOINLINE void append(void) {
    enum { count = 2000 };
    long* volatile items = mended ? malloc(count * sizeof(long)) : NULL;
    for (int i = 0; i < count; ++i) {
        if (!mended) items = realloc(items, (i + 1) * sizeof(long));  // <- realloc
        items[i] = i;
        work(20);
    }
    free(items);
}

// It keeps pace with the clock, however little of the CPU it gets.
NOINLINE void remember(void) {
    static char* volatile last;
    static struct timespec start;
    static long served;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!last) start = now;
    const long due = (now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000;
    for (; served <= due; ++served) {
        if (mended) free(last);
        last = malloc(8000);  // <- growth
    }
    work(1000000);
    usleep(1000);
}

NOINLINE void lose_once(void) {
    static int is_done;
    for (int i = 0; !is_done && i < 100; ++i) {
        char* volatile block = malloc(50000);  // <- leak
        if (mended) free(block);
    }
    is_done = 1;
    work(1000000);
}

static int requests[2], replies[2];

static void* answer_slowly(void* unused) {
    char batch[100];
    for (ssize_t size; (size = read(requests[0], batch, sizeof batch)) > 0;) {
        usleep(4000);
        sink += write(replies[1], batch, size);
    }
    return unused;
}

NOINLINE void ask_server(void) {
    static pthread_t server;
    if (!server && pipe(requests) == 0 && pipe(replies) == 0) {
        pthread_create(&server, NULL, answer_slowly, NULL);
    }
    char batch[100] = {0};
    const size_t size = mended ? sizeof batch : 1;
    sink += write(requests[1], batch, size);
    sink += read(replies[0], batch, size);  // <- ask
    work(size * 600000);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Whoever holds the lock sleeps, so the others wait however many cores there are.
NOINLINE void* serve(void* unused) {
    for (int i = 0; i < 50; ++i) {
        pthread_mutex_lock(&lock);  // <- lock
        if (!mended) usleep(1000);
        pthread_mutex_unlock(&lock);
        if (mended) usleep(1000);
        work(500000);
    }
    return unused;
}

static void in_four_threads(void* (*body)(void*)) {
    pthread_t threads[4];
    for (int i = 0; i < 4; ++i) pthread_create(&threads[i], NULL, body, NULL);
    for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
}

NOINLINE void share_lock(void) { in_four_threads(serve); }

NOINLINE void* count(void* unused) {
    unsigned long mine = 0;
    for (int i = 0; i < 300000; ++i) {
        if (mended) {
            mine = mine * 31 + i;
            continue;
        }
        pthread_mutex_lock(&lock), ++sink, pthread_mutex_unlock(&lock);  // <- counter
    }
    work(mended ? 5000000 + mine % 2 : 0);
    return unused;
}

NOINLINE void share_counter(void) { in_four_threads(count); }

NOINLINE void read_bytes(void) {
    static char buffer[65536];
    const int file = open("/dev/zero", O_RDONLY);
    const size_t piece = mended ? sizeof buffer : 8;
    for (size_t done = 0; done < sizeof buffer; done += piece) {
        sink += read(file, buffer + done, piece);  // <- read
    }
    close(file);
    work(300000);
}

// Few calls, each of which moves much.
NOINLINE void read_blocks(void) {
    static char buffer[1 << 20];
    const int file = open("/dev/urandom", O_RDONLY);
    sink += read(file, buffer, sizeof buffer);
    close(file);
}

NOINLINE void touch_pages(void) {
    enum { size = 4 << 20 };
    static char* volatile buffer;
    if (!buffer) buffer = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(buffer, size, MADV_NOHUGEPAGE);
    for (int at = 0; at < size; at += 4096) buffer[at] = 1;  // <- paging
    work(200000);
    if (mended) return;
    munmap(buffer, size);
    buffer = NULL;
}

// The file is in the working directory, and the kernel is told to forget its pages.
NOINLINE void read_mapping(void) {
    enum { size = 4 << 20 };
    static char zeros[size];
    static int file;
    if (!file) {
        file = open("pages", O_RDWR | O_CREAT, 0600);
        sink += write(file, zeros, size) + fsync(file);
    }
    if (!mended) posix_fadvise(file, 0, size, POSIX_FADV_DONTNEED);
    char* pages = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
    if (!mended) madvise(pages, size, MADV_RANDOM);
    for (int at = 0; at < size; at += 4096) sink += pages[at];
    munmap(pages, size);
    work(10000000);
}

NOINLINE void ask_kernel(void) {
    for (int i = 0; i < (mended ? 1 : 200); ++i)
        sink += access("/usr/lib/../lib/../lib/none", R_OK);  // <- kernel
    work(50000);
}

NOINLINE void find_symbol(void) {
    static void* volatile found;
    for (int i = 0; i < 1000; ++i) {
        if (!mended || !found) found = dlsym(RTLD_DEFAULT, "qsort");  // <- loader
        work(50);
    }
}

NOINLINE void add_up(void) {
    unsigned long sum = sink;
    for (unsigned long i = 0; i < 1000000; ++i) sum = sum * 31 + i;  // <- unoptimised
    sink = sum;
}

int main(int argc, char** argv) {
    const struct habit habits[] = {
        {"allocator", make_nodes}, {"realloc", append},        {"growth", remember},
        {"lock", share_lock},      {"read", read_bytes},       {"large-reads", read_blocks},
        {"paging", touch_pages},   {"kernel", ask_kernel},     {"loader", find_symbol},
        {"sum", add_up},           {"leak", lose_once},        {"ask", ask_server},
        {"disk", read_mapping},    {"counter", share_counter}, {NULL, NULL}};
    return run_habit(habits, argc, argv);
}
