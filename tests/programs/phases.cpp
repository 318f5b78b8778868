// build: -O0 -g
// Loads 100,000 bytes that a global keeps, then serves 20 requests, each of which is marked, loses
// a list of three nodes and makes a temporary. Last it holds a spike of 500,000 bytes for a while.
// With an argument it then kills itself.
#include <signal.h>
#include <sonde.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct Node {
    Node* next;
    char payload[40];
};

namespace app {
char** table;
}

static void* grab(size_t size) { return calloc(1, size); }

static char* copy_text(const char* text) { return strdup(text); }

static void fill_table() {
    for (int i = 0; i < 99; i++) app::table[i] = static_cast<char*>(grab(1000));  // <- entry
}

static void load() {
    app::table = static_cast<char**>(grab(1000));  // <- table
    fill_table();
}

static Node* make_tail(Node* next) {
    return new Node{next};  // <- tail
}

static void serve() {
    new Node{make_tail(make_tail(nullptr))};  // <- head
    free(copy_text("request"));
}

static void spike() {
    void* block = memset(malloc(500000), 1, 500000);  // <- spike
    sonde_mark("=spike");
    usleep(30000);
    free(block);
}

// Stale pointers in dead frames would keep the last list alive.
static void clear_stack() {
    char space[8192];
    explicit_bzero(space, sizeof space);
}

int main(int argc, char**) {
    load();
    sonde_mark("loaded");
    for (int i = 0; i < 20; i++) {
        usleep(10000);
        serve();
        sonde_mark("request");
    }
    sonde_mark("served");
    spike();
    clear_stack();
    if (argc > 1) raise(SIGKILL);
}
