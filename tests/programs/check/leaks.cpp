// build: -O0 -g -pthread -Wno-unused-result
// Leaves blocks and descriptors behind in the way that its argument names.
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

struct Counted {
    long value;
    ~Counted() {}
};
struct First {
    virtual ~First() = default;
};
struct Second {
    virtual ~Second() = default;
};
struct Both : First, Second {};

void* volatile kept[4];
thread_local void* volatile of_thread;

void lose(size_t size) { kept[3] = calloc(1, size), kept[3] = nullptr; }

void lose_a_list() {
    void** head = nullptr;
    for (int i = 0; i < 3; ++i) {
        auto** node = static_cast<void**>(calloc(1, 32));  // <- node
        *node = head;
        head = node;
    }
}

void keep_some() {
    kept[0] = calloc(1, 1000);
    kept[1] = static_cast<char*>(calloc(1, 200)) + 40;
}

void keep_by_layout() {
    kept[0] = new Counted[3]();
    kept[1] = static_cast<Second*>(new Both);
}

void wipe_stack() {
    volatile char room[16384];
    for (volatile char& byte : room) byte = 0;
}

void* hold(void* pipe) {
    void* volatile on_stack = calloc(1, 70);
    of_thread = calloc(1, 7);
    write(*static_cast<int*>(pipe), "", 1);
    for (;;) pause();
    return on_stack;
}

void use_threads() {
    int ends[2];
    char byte;
    pipe(ends);
    pthread_t thread;
    pthread_create(&thread, nullptr, hold, &ends[1]);
    read(ends[0], &byte, 1);
    pthread_create(&thread, nullptr, [](void*) -> void* { return lose(300), nullptr; }, nullptr);
    pthread_join(thread, nullptr);
}

void ask() {
    for (int size : {10, 20}) {
        lose(size);
        wipe_stack();
        VALGRIND_DO_ADDED_LEAK_CHECK;
    }
    VALGRIND_DO_ADDED_LEAK_CHECK;
    unsigned long lost = 0, dubious = 0, reachable = 0, suppressed = 0;
    VALGRIND_COUNT_LEAKS(lost, dubious, reachable, suppressed);
    printf("%lu %lu %lu %u\n", lost, dubious, suppressed, VALGRIND_COUNT_ERRORS);
}

void use_fork() {
    lose(100);
    if (fork() == 0) return lose(11);
    wait(nullptr);
}

void open_some() {
    open("/dev/null", O_RDONLY);  // <- open
    socket(AF_INET, SOCK_STREAM, 0);
}

int main(int, char** words) {
    const std::string_view way = words[1];
    if (way == "kinds") lose_a_list(), keep_some();
    if (way == "layouts") keep_by_layout();
    if (way == "threads") use_threads();
    if (way == "ask") ask();
    if (way == "fork") use_fork();
    if (way == "descriptors") open_some();
    if (way == "signal") lose(50), wipe_stack(), raise(SIGTERM);
    if (way == "kill") {
        for (int i = 0; i < 5; ++i) free(words);
        raise(SIGKILL);
    }
    wipe_stack();
}
