// An HTTP client, behind a narrow seam. libcurl brings some thirty libraries with it, which every
// command would load at its start. So transport.cpp is a library that only pushing loads.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace sonde::push {

struct Post {
    std::string url;
    std::vector<std::string> headers;
    std::string_view body;
    std::string ca_file;  // Empty for the host's authorities.
    bool avoids_proxy = false;
    std::function<bool()> is_cancelled;  // Asked many times a second.
};

struct Reply {
    int status = 0;     // 0 if no answer came.
    std::string error;  // Why none came.
    bool is_untrusted = false;
    std::string content_type;
    std::string body;  // Only its start.
    std::chrono::seconds retry_after{};
};

// For one thread at a time. It opens no descriptor and starts no thread before the first `post`.
class Transport {
public:
    virtual ~Transport() = default;

    // The URL's host, or nothing if the URL is malformed.
    virtual std::string host_of(const std::string& url) = 0;
    // Verifies the server's certificate and name, and follows no redirection.
    virtual Reply post(const Post& post) = 0;
};

// The library's one symbol. The caller owns the result, which is null if libcurl cannot start.
extern "C" [[gnu::visibility("default")]] Transport* sonde_make_transport();

}  // namespace sonde::push
