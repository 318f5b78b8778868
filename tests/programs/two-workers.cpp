// build: -O2 -g -pthread
// Two named threads and a child process keep known numbers of bytes.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

namespace shop {

void* volatile kept;

[[gnu::always_inline]] inline void wrap(size_t size) { kept = std::malloc(size); }  // <- wrap

[[gnu::noipa]] void* stock(void*) {
    pthread_setname_np(pthread_self(), "stocker");
    wrap(100'000);  // <- stock
    return nullptr;
}

[[gnu::noipa]] void* sell(void*) {
    pthread_setname_np(pthread_self(), "seller");
    kept = new std::vector<char>(300'000);
    return nullptr;
}

}  // namespace shop

int main() {
    if (fork() == 0) {
        shop::wrap(7'000);
        _exit(0);
    }
    wait(nullptr);
    for (const auto work : {shop::stock, shop::sell}) {
        pthread_t thread;
        pthread_create(&thread, nullptr, work, nullptr);
        pthread_join(thread, nullptr);
    }
}
