// build: -O2 -g -pthread
// Allocates from .preinit_array, a constructor, thread_local and pthread-key destructors
// (in all four rounds), an atexit handler and an ELF destructor.
// The stages must run once each and in order; the last one prints "ok".
#include <err.h>
#include <pthread.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

static char trace[32];
static pthread_key_t key;

static void stage(char letter) {
    char* volatile block = static_cast<char*>(malloc(100));
    block[0] = letter;
    trace[strlen(trace)] = block[0];
    free(block);
}

static void preinit() { stage('p'); }
__attribute__((section(".preinit_array"), used)) static void (*preinit_entry)() = preinit;
__attribute__((constructor)) static void construct() { stage('c'); }

struct PerThread {
    ~PerThread() { stage('t'); }
};

static void destroy_key(void* rounds_left) {
    stage('k');
    long left = reinterpret_cast<long>(rounds_left) - 1;
    pthread_setspecific(key, reinterpret_cast<void*>(left));
}

__attribute__((destructor)) static void destruct() {
    stage('d');
    CHECK(std::string(trace) == "pctkkkkmad");
    puts("ok");
}

int main() {
    CHECK(pthread_key_create(&key, destroy_key) == 0);
    std::thread([] {
        thread_local PerThread state;
        pthread_setspecific(key, reinterpret_cast<void*>(4));
    }).join();
    atexit([] { stage('a'); });
    stage('m');
}
