// What the recorder sleeps on. Agents hold no descriptor, so they wake it through a futex, and no
// system call waits for a futex and descriptors at once: a thread passes the descriptors' news on.
#pragma once

#include <atomic>
#include <thread>

#include "base/descriptor.h"
#include "profile/ids.h"

namespace sonde::capture {

class Doorbell {
public:
    // `shared` is the agents' futex, or null.
    explicit Doorbell(std::atomic<uint32_t>* shared);
    Doorbell(const Doorbell&) = delete;
    Doorbell& operator=(const Doorbell&) = delete;
    ~Doorbell();

    // Rings whenever the descriptor has something new.
    void watch(int descriptor);

    // Sleeps until it rings, unless it has rung since the last call.
    void wait(profile::Time limit);

private:
    void relay();

    std::atomic<uint32_t> own_word_ = 0;
    std::atomic<uint32_t>& word_;
    uint32_t rings_heard_ = 0;
    base::Descriptor watched_;
    base::Descriptor stop_;
    std::thread thread_;
};

}  // namespace sonde::capture
