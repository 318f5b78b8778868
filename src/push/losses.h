#pragma once

#include <fmt/core.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace sonde::push {

// Receives a line of news for the user, on any thread. `is_vital` ones survive -q.
using Say = std::function<void(std::string_view line, bool is_vital)>;

// Counts one kind of loss, and tells of it at first, now and then, and at the end.
class Losses {
public:
    // `what` is such as "profiles that were dropped".
    Losses(Say say, std::string what) : say_(std::move(say)), what_(std::move(what)) {}

    void add(uint64_t count, std::string cause) {
        if (count == 0) return;
        count_ += count;
        cause_ = std::move(cause);
        if (std::chrono::steady_clock::now() >= next_word_) tell();
    }

    // Of any that have not been told.
    void tell() {
        if (told_ == count_) return;
        told_ = count_;
        next_word_ = std::chrono::steady_clock::now() + silence;
        say_(fmt::format("warning: {}: {} so far. The last cause: {}", what_, count_, cause_),
             true);
    }

private:
    static constexpr std::chrono::minutes silence{5};

    Say say_;
    std::string what_;
    std::string cause_;
    uint64_t count_ = 0;
    uint64_t told_ = 0;
    std::chrono::steady_clock::time_point next_word_;
};

}  // namespace sonde::push
