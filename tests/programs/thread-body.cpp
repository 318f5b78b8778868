// build: -O2 -g -pthread
// The lambda is inlined into the library's function that starts the thread.
#include <thread>

volatile long sum;

int main() {
    std::thread([] {
        for (long i = 0; i < 1000000; ++i) sum = sum + i;  // here
    }).join();
}
