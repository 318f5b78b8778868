// Speaks to Pyroscope: a unary call of push.v1.PusherService/Push, by the Connect protocol.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "push/curl/transport.h"
#include "push/token.h"

namespace sonde::push {

struct Server {
    std::string url;
    std::string tenant;
    std::string user;  // With one, the token is the password of basic authentication.
    std::string token_file;
    std::string ca_file;
    std::string version;  // Sonde's.
};

struct Answer {
    enum Kind : uint8_t {
        accepted,
        refused,   // For what the request holds, so it will never be accepted.
        busy,      // The server is away, overloaded or broken.
        shut_out,  // The URL, the token or the certificate is wrong, until somebody mends it.
    };
    Kind kind = accepted;
    bool is_internal_error = false;  // Which this one request may be the cause of.
    std::string cause;
    std::chrono::seconds retry_after{};
};

// For one thread at a time.
class Client {
public:
    // Checks the settings and takes the token, as `Token` says. Throws base::Error.
    explicit Client(Server server);

    const Server& server() const { return server_; }
    // Whether a token would leave this machine without TLS.
    bool exposes_token();

    Answer send(std::string_view request, const std::function<bool()>& is_cancelled);

private:
    Server server_;
    Token token_;
    std::unique_ptr<Transport> transport_;
};

}  // namespace sonde::push
