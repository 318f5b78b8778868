// Empties the spool into the server, oldest first, on a thread of its own.
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "push/back_off.h"
#include "push/client.h"
#include "push/losses.h"
#include "push/spool.h"

namespace sonde::push {

class Sender {
public:
    // It sends only the requests that have `key`. The client is its thread's from now on.
    Sender(Client& client, const Spool& spool, std::string key, const Say& say);
    Sender(const Sender&) = delete;
    Sender& operator=(const Sender&) = delete;
    ~Sender();

    const std::string& key() const { return key_; }

    // After a request is spooled. It does not shorten a pause between tries.
    void wake();

    // Goes on for at most so long, and says what was sent and what was not.
    void finish(std::chrono::nanoseconds patience);

private:
    using Clock = std::chrono::steady_clock;

    void run();
    std::optional<Answer> send_waiting();
    void note_failure(const std::string& name, const Answer& answer);
    bool await_news();
    bool await_next_try(const Answer& failure);
    bool is_overdue();
    void stop(std::chrono::nanoseconds patience);

    Client& client_;
    const Spool& spool_;
    std::string key_;
    Say say_;

    // The thread's own.
    BackOff back_off_;
    Losses refusals_;
    uint64_t sent_ = 0;
    std::optional<Answer> failure_;               // The latest, since the last success.
    std::map<std::string, int> internal_errors_;  // By request.

    std::mutex mutex_;
    std::condition_variable changed_;
    bool has_news_ = true;
    std::optional<Clock::time_point> deadline_;
    std::thread thread_;
};

}  // namespace sonde::push
