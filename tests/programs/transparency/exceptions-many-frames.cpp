// build: -O2 -g -pthread -fno-allocation-dce
// Throws through 200 frames that own heap objects, rethrowing every 50, in two threads.
// Every destructor must run and the exception must arrive intact. Prints "ok".
#include <err.h>
#include <atomic>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

static std::atomic<int> destroyed, rethrown;

struct Guard {
    ~Guard() { destroyed++; }
};

__attribute__((noipa)) static void descend(int depth) {
    auto guard = std::make_unique<Guard>();
    if (depth == 1) throw std::runtime_error(std::string(100, 'x'));
    if (depth % 50 != 0) return descend(depth - 1);
    try {
        descend(depth - 1);
    } catch (...) {
        rethrown++;
        throw;
    }
}

static void run() {
    for (int i = 0; i < 20; i++) {
        try {
            descend(200);
            errx(1, "nothing was thrown");
        } catch (const std::exception& error) {
            CHECK(error.what() == std::string(100, 'x'));
        }
    }
}

int main() {
    std::thread other(run);
    run();
    other.join();
    CHECK(destroyed == 2 * 20 * 200 && rethrown == 2 * 20 * 4);
    puts("ok");
}
