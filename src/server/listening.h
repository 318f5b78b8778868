// The server's socket.
#pragma once

#include <cstdint>
#include <memory>

#include "server/http/listener.h"

namespace sonde::server {

struct Listening {
    std::unique_ptr<Listener> listener;
    uint16_t port = 0;
};

// On a free port for 0. Throws base::Error.
Listening listen_on_loopback(uint16_t port);

// Whether the other end of a request's connection to `port` is a socket of this process's user.
bool is_from_own_user(const HttpRequest& request, uint16_t port);

}  // namespace sonde::server
