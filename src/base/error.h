// Errors outside the target are exceptions whose text names the file or process, the cause and,
// where there is one, the remedy. `main` prints them once.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace sonde::base {

// Sonde's own exit statuses.
inline constexpr int status_bad_input = 2;
inline constexpr int status_recording_failed = 125;
inline constexpr int status_cannot_run = 126;
inline constexpr int status_not_found = 127;

class Error : public std::runtime_error {
public:
    explicit Error(const std::string& message, int status = status_bad_input)
        : std::runtime_error(message), status_(status) {}

    int status() const { return status_; }

private:
    int status_;
};

// Throws an Error for wrong usage or an input that cannot be read.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
    throw Error(fmt::format(format, std::forward<Args>(args)...));
}

// The system's words for an errno value. Safe in any thread.
std::string describe_errno(int number);

}  // namespace sonde::base
