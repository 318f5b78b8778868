// build: -O1 -g -pthread
// Has something for each of the viewer's pages: two named threads that parse and index, a child
// process, an image that `exec` replaces, marks, recursion, a cache that is kept, a spike, a leak
// scan halfway, and leaks of every kind.
#include <pthread.h>
#include <sonde.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define KEPT __attribute__((noipa))

namespace app {

struct Node {
    Node* next;
    char payload[40];
};

std::map<int, std::string>* cache;
char* inside_block;
void* volatile last_block;

bool has_used(double seconds) {
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9 >= seconds;
}

inline unsigned mix(unsigned value) { return (value ^ value >> 15) * 2654435761u; }

KEPT unsigned checksum(unsigned seed, int rounds) {
    for (int i = 0; i < rounds; i++) seed = mix(seed) + i;  // <- checksum
    return seed;
}

KEPT unsigned descend(int depth) {
    return depth == 0 ? checksum(1, 20000) : descend(depth - 1) + checksum(depth, 2000);
}

KEPT std::vector<std::string> split_words(int count) {
    std::vector<std::string> words;
    for (int i = 0; i < count; i++) words.push_back(std::string(20 + i % 50, 'w'));  // <- words
    return words;
}

KEPT void parse(double seconds) {
    while (!has_used(seconds)) checksum(split_words(100).size(), 100000);
}

KEPT void build_index(double seconds) {
    cache = new std::map<int, std::string>;
    for (int key = 0; !has_used(seconds); key++) {
        (*cache)[key % 500] = std::string(100 + descend(6) % 100, 'i');  // <- cache
    }
}

KEPT Node* make_node(Node* next) {
    return new Node{next};  // <- node
}

KEPT void lose_list() {
    last_block = new Node{make_node(make_node(nullptr))};  // <- lost
    last_block = nullptr;
}

KEPT void spike(size_t bytes) {
    last_block = memset(malloc(bytes), 1, bytes);  // <- spike
    usleep(20000);
    free(last_block);
    last_block = nullptr;
}

// Stale pointers in dead frames would keep lost blocks alive.
KEPT void clear_stack() {
    char space[8192];
    explicit_bzero(space, sizeof space);
}

std::thread start(const char* name, void (*work)(double), double seconds) {
    return std::thread([=] {
        pthread_setname_np(pthread_self(), name);
        work(seconds);
        lose_list();
    });
}

void run_child(char* program) {
    if (fork() != 0) return;
    spike(300000);
    lose_list();
    execl(program, program, "child", nullptr);
}

}  // namespace app

int main(int argc, char** argv) {
    if (argc > 1) {
        app::parse(0.1);
        app::lose_list();
        app::clear_stack();
        return 0;
    }
    app::run_child(argv[0]);
    std::thread parser = app::start("parser", app::parse, 0.25);
    std::thread indexer = app::start("indexer", app::build_index, 0.15);
    for (int i = 0; i < 5; i++) {
        usleep(20000);
        app::lose_list();
        sonde_mark("request");
    }
    indexer.join();
    app::clear_stack();
    sonde_scan_leaks();
    sonde_mark("indexed");
    parser.join();
    app::last_block = mmap(nullptr, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    app::spike(2000000);
    app::inside_block = static_cast<char*>(malloc(64)) + 24;  // <- inside
    app::lose_list();
    wait(nullptr);
    app::clear_stack();
}
