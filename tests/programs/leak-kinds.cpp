// build: -O0 -g -pthread -D_GLIBCXX_USE_CXX11_ABI=0
// Usage: leak-kinds [ENDING]. Leaves blocks of every kind. The name of each function that allocates
// starts with the kind of its blocks.
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#define KEPT __attribute__((noipa))
#define SITE(name, size)                                           \
    KEPT Slots name() {                                            \
        void* volatile block = calloc(1, size);                    \
        return static_cast<Slots>(__atomic_exchange_n(&block, 0, 0)); \
    }

using Slots = void* volatile*;

SITE(definite_plain, 104) SITE(definite_large, 1 << 20) SITE(definite_empty, 0)
SITE(definite_head, 48) SITE(indirect_tail, 48) SITE(indirect_by_interior, 48)
SITE(definite_self, 64) SITE(definite_past_end, 64) SITE(definite_unaligned, 80)
SITE(definite_of_freed_owner, 96) SITE(definite_in_finished_thread, 112)
SITE(definite_in_finished_tls, 128) SITE(definite_of_unmapped, 144)
SITE(possible_middle, 160) SITE(possible_child, 176) SITE(possible_wrong_length, 64)
SITE(reachable_global, 192) SITE(reachable_child, 208) SITE(reachable_empty, 0)
SITE(reachable_large, 3 << 20) SITE(reachable_from_large, 224) SITE(reachable_both_ways, 240)
SITE(reachable_length_first, 256) SITE(reachable_read_only, 272) SITE(reachable_sparse, 288)
SITE(reachable_shared, 304) SITE(reachable_tls, 320) SITE(reachable_key, 336)
SITE(reachable_on_stack, 352)

struct Counted {
    ~Counted() { value = 0; }
    volatile long value;
};
struct Reader {
    virtual ~Reader() = default;
    long position = 0;
};
struct Writer {
    virtual ~Writer() = default;
    long written = 0;
};
struct Stream : Reader, Writer {};

void* volatile kept[16];
volatile char packed[24] __attribute__((aligned(8)));
thread_local void* volatile in_tls;
sem_t ready;

KEPT void reachable_array() { kept[0] = new Counted[5](); }
KEPT void reachable_second_base() { kept[1] = static_cast<Writer*>(new Stream()); }
KEPT void reachable_old_string() { new (const_cast<void**>(&kept[2])) std::string(100, 'x'); }

static void* past(Slots block, size_t bytes) { return (char*)block + bytes; }

static Slots map(size_t size, int flags) {
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) abort();
    return static_cast<Slots>(pages);
}

KEPT void scrub_stack() {
    volatile char area[16384];
    for (volatile char& byte : area) byte = 0;
}

KEPT void lose_some() {
    definite_plain(), definite_large(), definite_empty();
    Slots block = definite_head();
    block[3] = (void*)indirect_tail();
    block[4] = past(indirect_by_interior(), 20);
    block = definite_self();
    block[2] = (void*)block;
    kept[3] = past(definite_past_end(), 64 + 1);
    block = definite_unaligned();
    memcpy((char*)packed + 3, &block, sizeof block);
    block = map(4096, MAP_PRIVATE);
    block[0] = (void*)definite_of_unmapped();
    munmap((void*)block, 4096);
    block = static_cast<Slots>(calloc(1, 600));
    block[8] = (void*)definite_of_freed_owner();
    free((void*)block);
}

KEPT void keep_some() {
    Slots block = possible_middle();
    block[1] = (void*)possible_child();
    kept[4] = past(block, 40);
    block = possible_wrong_length();
    block[0] = (void*)55;
    kept[5] = past(block, 8);
    kept[6] = (void*)(block = reachable_global());
    block[23] = (void*)reachable_child();
    kept[7] = (void*)reachable_empty();
    kept[8] = (void*)(block = reachable_large());
    block[(3 << 17) - 1] = (void*)reachable_from_large();
    kept[10] = (void*)(block = reachable_both_ways());
    kept[9] = past(block, 50);
    block = reachable_length_first();
    block[0] = (void*)(256 - 8);
    kept[11] = past(block, 8);
    reachable_array(), reachable_second_base(), reachable_old_string();
    block = map(4096, MAP_PRIVATE);
    block[7] = (void*)reachable_read_only();
    mprotect((void*)block, 4096, PROT_READ);
    map(64 << 20, MAP_PRIVATE | MAP_NORESERVE)[5 << 20] = (void*)reachable_sparse();
    map(4096, MAP_SHARED)[1] = (void*)reachable_shared();
}

void* finish(void*) {
    void* volatile on_stack = (void*)definite_in_finished_thread();
    in_tls = (void*)definite_in_finished_tls();
    return on_stack ? nullptr : &ready;
}

void* stay(void*) {
    pthread_key_t key;
    pthread_key_create(&key, nullptr);
    pthread_setspecific(key, (void*)reachable_key());
    in_tls = (void*)reachable_tls();
    void* volatile on_stack = (void*)reachable_on_stack();
    scrub_stack();
    sem_post(&ready);
    while (on_stack) pause();
    return nullptr;
}

void* exit_after(void* thread) {
    if (thread) pthread_join((pthread_t)thread, nullptr);
    exit(0);
}

int main(int argc, char** argv) {
    const auto is = [&](const char* ending) { return argc > 1 && strcmp(argv[1], ending) == 0; };
    if (is("fork") && fork() != 0) return wait(nullptr) < 0;
    if (is("daemon") && daemon(1, 1) != 0) return 1;
    pthread_t thread;
    sem_init(&ready, 0, 0);
    pthread_create(&thread, nullptr, stay, nullptr);
    sem_wait(&ready);
    keep_some();
    pthread_create(&thread, nullptr, finish, nullptr);
    pthread_join(thread, nullptr);
    if (is("thread") || is("without-main")) {
        pthread_attr_t other_size;  // So that it does not take the finished thread's stack.
        pthread_attr_init(&other_size);
        pthread_attr_setstacksize(&other_size, 1 << 17);
        lose_some();
        scrub_stack();
        pthread_create(&thread, &other_size, exit_after, is("thread") ? 0 : (void*)pthread_self());
        if (is("without-main")) pthread_exit(nullptr);
        pause();
    }
    lose_some();
    if (is("exit")) exit(0);
    if (is("_exit")) _exit(0);
    if (is("_Exit")) _Exit(0);
    if (is("quick_exit")) quick_exit(0);
    if (is("wait")) {
        scrub_stack();
        dprintf(STDOUT_FILENO, "%d\n", getpid());
        for (char byte; read(STDIN_FILENO, &byte, 1) > 0;) continue;
    }
}
