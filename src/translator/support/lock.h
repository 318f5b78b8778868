#pragma once

#include <linux/futex.h>

#include <atomic>

#include "wire/system_call.h"

namespace sonde::translator {

// For the threads of one process. No signal handler takes one.
class Lock {
public:
    void acquire() {
        for (int turn = 0; turn < spins; ++turn) {
            uint32_t expected = open;
            if (state_.load(std::memory_order_relaxed) == open &&
                state_.compare_exchange_strong(expected, held)) {
                return;
            }
            __builtin_ia32_pause();
        }
        while (state_.exchange(wanted) != open) {
            wire::system_call(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, wanted);
        }
    }

    void release() {
        if (state_.exchange(open) == wanted) {
            wire::system_call(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
        }
    }

private:
    static constexpr uint32_t open = 0;
    static constexpr uint32_t held = 1;
    static constexpr uint32_t wanted = 2;
    static constexpr int spins = 100;

    std::atomic<uint32_t> state_;
};

class Locked {
public:
    explicit Locked(Lock& lock) : lock_(lock) { lock_.acquire(); }
    Locked(const Locked&) = delete;
    Locked& operator=(const Locked&) = delete;
    ~Locked() { lock_.release(); }

private:
    Lock& lock_;
};

}  // namespace sonde::translator
