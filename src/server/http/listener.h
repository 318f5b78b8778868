// HTTP, behind a narrow seam. cpp-httplib brings OpenSSL and Brotli with it, which would double the
// time that every command takes to start. So listener.cpp is a library that `sonde view` loads.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

namespace sonde::server {

struct HttpRequest {
    std::string method;
    std::string path;
    std::multimap<std::string, std::string> parameters;
    std::string host;  // Empty unless there is exactly one such header.
    std::string peer_address;
    int peer_port = 0;
};

struct HttpResponse {
    int status = 0;
    std::string type;
    std::shared_ptr<const std::string> body;  // Not empty.
    std::multimap<std::string, std::string> headers;
};

class Listener {
public:
    // It is called on several threads at once, and must not throw.
    using Handler = std::function<HttpResponse(const HttpRequest&)>;

    virtual ~Listener() = default;

    // On 127.0.0.1, and on a free port for 0. Returns the port, or -1 with errno set.
    virtual int bind(uint16_t port) = 0;
    // Returns only if no more connections can be accepted.
    virtual void serve(Handler handler) = 0;
};

// The library's one symbol. The caller owns the result.
extern "C" [[gnu::visibility("default")]] Listener* sonde_make_listener();

}  // namespace sonde::server
