// The secret that lets a profile in. No message holds any of it.
#pragma once

#include <string>

namespace sonde::push {

inline constexpr const char* token_variable = "SONDE_PUSH_TOKEN";

class Token {
public:
    // Takes the variable out of this process's environment and out of /proc/self/environ, so make
    // it before any thread or child. A file wins over the variable. Throws base::Error.
    explicit Token(std::string file);

    // Empty if there is none. A file is read each time, since secrets are replaced while a service
    // runs. If it has become unusable, the last good token serves.
    const std::string& current();

private:
    void read_file();

    std::string file_;
    bool can_read_again_ = false;
    std::string text_;
};

}  // namespace sonde::push
