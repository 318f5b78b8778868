// What `sonde record --push` and `sonde push` share.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace sonde::push {
class Client;
}

namespace sonde::cli {

struct PushOptions {
    std::string url;
    std::vector<std::string> labels;
    std::string tenant;
    std::string user;
    std::string token_file;
    std::string ca_file;
    std::string wait;
    // Only a recorder has these.
    std::string spool;
    std::string spool_size;
};

// Warns if the token would travel without TLS. Throws base::Error.
push::Client open_client(const PushOptions& options);

// `option` is what the command calls `wait`. Throws base::Error.
std::chrono::nanoseconds patience_of(const PushOptions& options, std::string_view option,
                                     std::chrono::seconds usual);

}  // namespace sonde::cli
