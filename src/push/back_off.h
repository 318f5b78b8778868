#pragma once

#include <algorithm>
#include <chrono>
#include <random>

namespace sonde::push {

// The pauses between tries. Each is twice the last, and of random length, so that a fleet does not
// return to its server all at once.
class BackOff {
public:
    using Pause = std::chrono::milliseconds;

    // It is at least what the server asked for, within reason.
    Pause next(std::chrono::seconds retry_after) {
        const Pause pause(
            std::uniform_int_distribution(limit_.count() / 2, limit_.count())(random_));
        limit_ = std::min(2 * limit_, longest);
        return pause + std::clamp(retry_after, std::chrono::seconds(0), longest_asked);
    }

    void reset() { limit_ = shortest; }

private:
    static constexpr Pause shortest{500};
    static constexpr Pause longest{60'000};
    static constexpr std::chrono::seconds longest_asked{600};

    Pause limit_ = shortest;
    std::minstd_rand random_{std::random_device()()};
};

}  // namespace sonde::push
