// Work on all cores whose result does not depend on their number.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <future>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace sonde::cli {

inline bool is_main_thread() { return gettid() == getpid(); }

// A worker shares its own work with nobody, since the other cores have theirs.
inline size_t usable_cores() {
    if (!is_main_thread()) return 1;
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
    return std::max(1U, std::thread::hardware_concurrency());
}

// Calls `make(i)` for each i below `count` on other threads, and `take(i, result)` on this one in
// order of i. Few results wait at a time. An exception is thrown here, in its turn.
template <class Make, class Take>
void in_order(size_t count, Make make, Take take, size_t threads = usable_cores()) {
    using Task = std::packaged_task<decltype(make(count))(size_t)>;
    std::mutex mutex;
    std::condition_variable_any changed;
    std::vector<decltype(Task().get_future())> results(count);
    size_t started = 0;
    size_t taken = 0;
    const auto work = [&](const std::stop_token& stop) {
        const auto may_start = [&] { return started == count || started <= taken + threads; };
        std::unique_lock lock(mutex);
        while (changed.wait(lock, stop, may_start) && started < count && !stop.stop_requested()) {
            Task task(std::ref(make));
            const size_t i = started++;
            results[i] = task.get_future();
            changed.notify_all();
            lock.unlock();
            task(i);
            lock.lock();
        }
    };
    std::vector<std::jthread> workers;
    try {
        const size_t wanted = std::min(count, threads);
        while (wanted > 1 && workers.size() < wanted) workers.emplace_back(work);
    } catch (const std::system_error&) {
        // A limit on processes leaves the work to fewer threads, or to this one.
    }
    for (size_t i = 0; i < count; ++i) {
        if (workers.empty()) {
            take(i, make(i));
            continue;
        }
        std::unique_lock lock(mutex);
        taken = i;
        changed.notify_all();
        changed.wait(lock, [&] { return started > i; });
        lock.unlock();
        take(i, results[i].get());
    }
}

}  // namespace sonde::cli
