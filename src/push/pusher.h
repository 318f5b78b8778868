// Pushes a recorder's files as it finishes them. One thread reads each back and spools its
// requests, and the sender's thread talks to the server. So the recorder waits for neither, and a
// server that is slow or away costs room in the spool, not memory.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "push/labels.h"
#include "push/sender.h"

namespace sonde::push {

class Pusher {
public:
    // It starts no thread and opens no descriptor before the first `submit`, so a program that is
    // launched in between inherits none, and the threads block what that caller blocks.
    Pusher(Client client, Spool spool, Labels labels, const Say& say);
    Pusher(const Pusher&) = delete;
    Pusher& operator=(const Pusher&) = delete;
    ~Pusher();

    // Returns at once, and the file may then be deleted.
    void submit(const std::string& path);

    // Spools all that was submitted, and then waits for the server for at most so long.
    void finish(std::chrono::nanoseconds patience);

private:
    struct Finished {
        std::string path;
        base::Descriptor file;
        std::string problem;  // Why there is no descriptor.
    };

    void run();
    void spool_period(const Finished& period);
    void stop();

    Client client_;
    Spool spool_;
    Say say_;

    // The thread's own.
    Labels labels_;
    Losses unspooled_;
    Losses dropped_;
    std::optional<Sender> sender_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Finished> queue_;
    bool is_stopping_ = false;
    std::thread thread_;
};

}  // namespace sonde::push
