// build: -O2 -g -pthread
// Hangs in the way that its argument names, after printing its process id.
#include <pthread.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string>
#include <thread>

namespace bank {
std::mutex accounts;
struct {
    long entries[5];
    std::mutex lock;
} journal;
}  // namespace bank

pthread_mutex_t special;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t both;

__attribute__((noipa)) static void audit() {
    const std::lock_guard first(bank::journal.lock);
    pthread_barrier_wait(&both);
    const std::lock_guard second(bank::accounts);  // <- audit
}

// The other thread holds one lock, and then wants `accounts`, which this thread holds.
template <class Hold, class Wait>
static void cross(Hold hold, Wait wait) {
    bank::accounts.lock();
    std::thread other([&] {
        hold();
        pthread_barrier_wait(&both);
        bank::accounts.lock();
    });
    pthread_barrier_wait(&both);
    wait(other);
}

int main(int, char** argv) {
    const std::string how = argv[1];
    pthread_barrier_init(&both, nullptr, 2);
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    if (how == "recursive") pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
    if (how == "robust") pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&special, &kind);
    const auto lock = [](auto&...) { pthread_mutex_lock(&special); };
    printf("%d\n", getpid());
    fflush(stdout);

    if (how == "mutexes") {
        const std::lock_guard first(bank::accounts);
        std::thread other(audit);
        pthread_barrier_wait(&both);
        bank::journal.lock.lock();
    }
    if (how == "recursive" || how == "robust") cross(lock, lock);
    if (how == "join") cross([] {}, [](std::thread& other) { other.join(); });
    if (how == "rwlock") {
        cross([] { pthread_rwlock_wrlock(&table); }, [](auto&) { pthread_rwlock_rdlock(&table); });
    }
    if (how == "timed") {
        const timespec later{time(nullptr) + 3600, 0};
        cross(lock, [&](auto&) { pthread_mutex_timedlock(&special, &later); });
    }
    if (how == "self") {
        auto* on_heap = new std::mutex;
        on_heap->lock();
        on_heap->lock();
    }
    if (how == "abandoned") {
        std::thread([&] { lock(); }).join();
        lock();
    }
    std::unique_lock held(bank::accounts);
    std::condition_variable().wait(held, [] { return false; });
}
